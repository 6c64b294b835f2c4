package syncer

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// addBudgets copies PodDisruptionBudgets, each with a plain number of pods. The super cluster cannot see the controllers
// whose scale the other forms need. No copy protects a pod that has held up a drain for too long.
func (s *syncer) addBudgets(context.Context) error {
	m := mirror[*policyv1.PodDisruptionBudget]{syncer: s, kind: &policyv1.PodDisruptionBudget{}}
	m.down = func(_ context.Context, copied, original *policyv1.PodDisruptionBudget) error {
		copied.Spec = policyv1.PodDisruptionBudgetSpec{
			Selector:                   translate.WithoutOverduePods(translate.Selector(original.Spec.Selector, original.Namespace)),
			MinAvailable:               new(intstr.FromInt32(original.Status.DesiredHealthy)),
			UnhealthyPodEvictionPolicy: original.Spec.UnhealthyPodEvictionPolicy,
		}
		if least := original.Spec.MinAvailable; least != nil && least.Type == intstr.Int {
			copied.Spec.MinAvailable = least
		}
		return nil
	}
	m.withdraw = func(copied, _ *policyv1.PodDisruptionBudget) {
		copied.Spec.Selector = translate.WithoutOverduePods(copied.Spec.Selector)
	}
	return m.start("poddisruptionbudgets", m.sync)
}
