package translate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// MaxGracePeriod returns the most seconds that a copy may take to end. It is never zero, which would delete by force.
func (c Config) MaxGracePeriod() int64 {
	return max(1, int64(c.Policy.DrainPatience.Duration/time.Second))
}

// shorten cuts a number of seconds, if there is one, to the longest grace period.
func (t *podTranslation) shorten(seconds *int64) {
	if seconds != nil {
		*seconds = min(*seconds, t.MaxGracePeriod())
	}
}

// shortenWaits cuts a container's waits to the longest grace period. An API server refuses a hook that sleeps for longer
// than the pod's, and a kubelet that is stopping a container for a failed probe waits for as long as the probe says.
func (t *podTranslation) shortenWaits(container *corev1.Container) {
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe} {
		if probe != nil {
			t.shorten(probe.TerminationGracePeriodSeconds)
		}
	}
	if hooks := container.Lifecycle; hooks != nil {
		for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
			if hook != nil && hook.Sleep != nil {
				t.shorten(&hook.Sleep.Seconds)
			}
		}
	}
}

// WithoutOverduePods returns a selector that leaves out the pods which have held up a drain for too long. Nil still selects
// nothing.
func WithoutOverduePods(selector *metav1.LabelSelector) *metav1.LabelSelector {
	if selector == nil || slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == infrav1.DrainOverdueLabel }) {
		return selector
	}
	selector = selector.DeepCopy()
	selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: infrav1.DrainOverdueLabel, Operator: metav1.LabelSelectorOpDoesNotExist})
	return selector
}
