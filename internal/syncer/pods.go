package syncer

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const (
	byNode     = "node"
	podWorkers = 16
	// overdue is how long after its grace period a copy is taken to be on a lost node.
	overdue = 10 * time.Second
)

// addPods copies the pods that are scheduled to a virtual worker. It does not use a mirror: a pod runs once, so a copy that
// is lost is not made again.
func (s *syncer) addPods(ctx context.Context) error {
	onNode := func(ctx context.Context, node *corev1.Node) []client.ObjectKey {
		return s.keys(ctx, &corev1.PodList{}, client.MatchingFields{byNode: node.Name})
	}
	inNamespace := func(ctx context.Context, policy *networkingv1.NetworkPolicy) []client.ObjectKey {
		return s.keys(ctx, &corev1.PodList{}, client.InNamespace(policy.Namespace))
	}
	return firstError(
		index(ctx, s.tenant, &corev1.Pod{}, byNode, func(pod *corev1.Pod) []string {
			return []string{cmp.Or(pod.Spec.NodeName, translate.DaemonsNode(pod))}
		}),
		s.run("pods", podWorkers, s.syncPod, on(s.tenant, &corev1.Pod{}, itself), on(s.super, &corev1.Pod{}, origin),
			on(s.tenant, &corev1.Node{}, onNode), on(s.tenant, &networkingv1.NetworkPolicy{}, inNamespace)))
}

func (s *syncer) syncPod(ctx context.Context, key client.ObjectKey) error {
	pod, copied, err := findWithCopy(ctx, s, &corev1.Pod{}, key)
	switch {
	case err != nil:
		return err
	case copied != nil && ptr.Deref(copied.DeletionGracePeriodSeconds, 0) > s.MaxGracePeriod(): // it is older than that limit
		return s.deletePodCopy(ctx, copied, copied.DeletionGracePeriodSeconds)
	case copied != nil && (pod == nil || !translate.Copies(copied, pod)):
		return s.deletePodCopy(ctx, copied, copied.Spec.TerminationGracePeriodSeconds)
	case pod == nil || metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey):
		return nil
	case pod.Spec.NodeName == "":
		return daemons{s.tenant}.bind(ctx, pod)
	}
	node, err := objects.Find(ctx, &corev1.Node{}, client.ObjectKey{Name: pod.Spec.NodeName}, s.tenant)
	switch {
	case err != nil:
		return err
	case copied != nil:
		return s.syncPodWithCopy(ctx, pod, copied, node)
	case node == nil && pod.Status.StartTime != nil: // it ran on a Node that a restore has removed
	case translate.RunsDaemons(node) && pod.Status.StartTime != nil && !translate.Ended(pod): // its DaemonSet may have released it
	case !translate.Runs(node, pod):
		return nil
	case pod.DeletionTimestamp == nil && translate.Ended(pod):
		return s.removeIfReplaced(ctx, pod)
	case pod.DeletionTimestamp == nil && pod.Status.StartTime == nil:
		return s.createPodCopy(ctx, pod, node)
	}
	return s.endPod(ctx, pod)
}

// anyOnWorker reports whether one of the pods has a copy, or is bound to a worker and is to get one.
func (s *syncer) anyOnWorker(ctx context.Context, pods []corev1.Pod) (bool, error) {
	for i := range pods {
		pod := &pods[i]
		node, err := objects.Find(ctx, &corev1.Node{}, client.ObjectKey{Name: pod.Spec.NodeName}, s.tenant)
		if err != nil {
			return false, err
		} else if translate.Runs(node, pod) && !translate.Ended(pod) && !metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey) {
			return true, nil
		}
		copied, err := objects.Find(ctx, &corev1.Pod{}, s.copyKey(client.ObjectKeyFromObject(pod)), s.super)
		if err != nil {
			return false, err
		} else if copied != nil && translate.Copies(copied, pod) {
			return true, nil
		}
	}
	return false, nil
}

// yieldToNewPods returns a requeueAfter during a burst of new pods, which go before the work that can wait.
func (s *syncer) yieldToNewPods() error {
	if s.creating.Load() > podWorkers/2 {
		return requeueAfter(2 * time.Second)
	}
	return nil
}

func nodeIP(node *corev1.Node) string {
	for _, address := range ptr.Deref(node, corev1.Node{}).Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}

// createPodCopy creates the copy of a pod. It leaves a refused pod Pending: failing it would make its controller create
// others without end.
func (s *syncer) createPodCopy(ctx context.Context, pod *corev1.Pod, node *corev1.Node) error {
	s.creating.Add(1)
	defer s.creating.Add(-1)
	podContext, err := s.podContext(ctx, pod, node)
	if errors.Is(err, errNoDNS) {
		message := err.Error()
		if err := s.tenant.updateStatus(ctx, pod, func() { translate.ShowWaiting(pod, "WaitingForDNS", message) }); err != nil {
			return err
		}
		return requeueAfter(time.Second)
	} else if err != nil {
		return err
	}
	copied, err := s.Pod(pod, podContext)
	if err == nil {
		err = s.mountClaims(ctx, pod, copied)
	}
	if err == nil {
		isolateErr := s.isolate(ctx, copied, pod)
		copyErr := s.copyConfigMapsAndSecrets(ctx, pod)
		err = firstError(isolateErr, copyErr)
	}
	if err == nil && copied.Spec.HostnameOverride != nil { // an API server drops the fields of a feature that it lacks
		trial := clone(copied)
		if err = client.IgnoreAlreadyExists(s.super.Create(ctx, trial, client.DryRunAll)); err == nil && trial.Spec.HostnameOverride == nil {
			err = translate.ErrNoHostnameOverride
		}
	}
	if err == nil {
		err = s.super.create(ctx, copied)
	}
	if !refused(err) {
		return err
	}
	message := refusalOf(err, pod)
	return errors.Join(s.report(pod, err), s.tenant.updateStatus(ctx, pod, func() { translate.ShowWaiting(pod, translate.RefusedReason, message) }))
}

// copyConfigMapsAndSecrets copies all that a pod reads, even if one copy fails, and returns the first error. They go before
// the pod, which would start without an optional ConfigMap that came late.
func (s *syncer) copyConfigMapsAndSecrets(ctx context.Context, pod *corev1.Pod) error {
	errs := []error{s.ensureVariables(ctx, variablesKey(pod))}
	for _, key := range inSameNamespace(configMapsOf)(ctx, pod) {
		errs = append(errs, s.configMaps(ctx, key))
	}
	for _, key := range inSameNamespace(secretsOf)(ctx, pod) {
		errs = append(errs, s.secrets(ctx, key))
	}
	return firstError(errs...)
}

// syncPodWithCopy shows a copy's status on its pod, and passes the pod's changes and its deletion on to the copy.
func (s *syncer) syncPodWithCopy(ctx context.Context, pod, copied *corev1.Pod, node *corev1.Node) error {
	if !translate.Ended(pod) {
		if err := s.tenant.updateStatus(ctx, pod, func() { translate.ShowStatus(pod, copied, nodeIP(node)) }); err != nil {
			return err
		}
	}
	if pod.DeletionTimestamp != nil {
		return s.deletePodCopy(ctx, copied, pod.DeletionGracePeriodSeconds)
	}
	if deadline := copied.DeletionTimestamp; deadline != nil && !translate.Ended(pod) {
		if left := time.Until(deadline.Add(overdue)); left > 0 {
			return requeueAfter(left)
		}
		// As on any lost node, the pod is replaced but does not end, since its containers may still run.
		return s.tenant.remove(ctx, pod)
	}
	resizeErr := s.resizePodCopy(ctx, pod, copied)
	if resizeErr != nil && !refused(resizeErr) {
		return resizeErr
	}
	updateErr := s.updatePodCopy(ctx, pod, copied)
	if updateErr != nil && !refused(updateErr) {
		return updateErr
	}
	err := s.super.updateStatus(ctx, copied, func() { translate.PassGates(copied, pod) })
	if err == nil {
		err = s.addDebugger(ctx, pod, copied, node)
	}
	return firstError(s.report(pod, err), s.report(pod, updateErr), resizeErr)
}

// updatePodCopy passes a pod's changes on to its copy. If they are refused, the copy still follows the tenant's
// NetworkPolicies.
func (s *syncer) updatePodCopy(ctx context.Context, pod, copied *corev1.Pod) error {
	write := func(change func(*corev1.Pod)) error {
		changed := clone(copied)
		change(changed)
		if err := s.isolate(ctx, changed, pod); err != nil || apiequality.Semantic.DeepEqual(copied, changed) {
			return err
		}
		if err := s.super.Update(ctx, changed); err != nil {
			return client.IgnoreNotFound(err)
		}
		*copied = *changed
		return nil
	}
	var refusal error
	err := write(func(changed *corev1.Pod) { refusal = s.UpdatePod(changed, pod) })
	if refused(err) {
		return firstError(write(func(*corev1.Pod) {}), err)
	}
	return firstError(err, refusal)
}

// deletePodCopy deletes a copy with a grace period, up to the operator's limit. It never deletes by force, so a copy's name
// is free only once its containers are gone.
func (s *syncer) deletePodCopy(ctx context.Context, copied *corev1.Pod, grace *int64) error {
	seconds := min(max(1, ptr.Deref(grace, corev1.DefaultTerminationGracePeriodSeconds)), s.MaxGracePeriod())
	if !translate.NeedsDeletion(copied, seconds) {
		return nil
	}
	return s.super.remove(ctx, copied, client.GracePeriodSeconds(seconds))
}

// removeIfReplaced deletes a pod that the super cluster has removed, if its controller would replace it and leave it behind.
// A drain of a real node deletes such a pod too. Other controllers delete their failed pods, or count them.
func (s *syncer) removeIfReplaced(ctx context.Context, pod *corev1.Pod) error {
	owner := metav1.GetControllerOf(pod)
	if pod.Status.Reason != translate.EvictedReason || owner == nil || owner.Kind != "ReplicaSet" && owner.Kind != "ReplicationController" {
		return nil
	}
	return s.tenant.remove(ctx, pod)
}

// endPod ends a pod whose copy is gone, and finishes its deletion as a kubelet does.
func (s *syncer) endPod(ctx context.Context, pod *corev1.Pod) error {
	copied, err := objects.Find(ctx, &corev1.Pod{}, s.copyKey(client.ObjectKeyFromObject(pod)), s.super.apiReader)
	if err != nil {
		return err
	}
	if copied != nil {
		return requeueAfter(time.Second)
	}
	err = s.tenant.updateStatus(ctx, pod, func() {
		switch {
		case translate.Ended(pod):
		case pod.DeletionTimestamp == nil:
			translate.ShowEvicted(pod, metav1.Now())
		default:
			translate.ShowStopped(pod, metav1.Now())
		}
	})
	if err != nil || pod.DeletionTimestamp == nil || !translate.NeedsDeletion(pod, 0) {
		return err
	}
	return s.tenant.remove(ctx, pod, client.GracePeriodSeconds(0))
}
