package sandbox

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// waitForDeployment returns when every pod of a Deployment is of its latest template and available, and the old
// ones are gone. If that takes too long, the error shows the pods and their logs.
func (s *Sandbox) waitForDeployment(ctx context.Context, c client.Client, key client.ObjectKey) error {
	err := poll(ctx, 2*time.Minute, "Deployment "+key.String(), func(ctx context.Context) error {
		var deployment appsv1.Deployment
		if err := c.Get(ctx, key, &deployment); err != nil {
			return err
		}
		var pods corev1.PodList
		if err := c.List(ctx, &pods, client.InNamespace(key.Namespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels)); err != nil {
			return err
		}
		var live int32
		for _, pod := range pods.Items {
			if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
				live++
			}
		}
		want, status := *deployment.Spec.Replicas, deployment.Status
		if status.ObservedGeneration < deployment.Generation || live != want ||
			status.Replicas != want || status.UpdatedReplicas != want || status.AvailableReplicas != want {
			return fmt.Errorf("it wants %d pods and has %d, %d up to date and %d available", want, live, status.UpdatedReplicas, status.AvailableReplicas)
		}
		return nil
	})
	if err == nil {
		return nil
	}
	pods, _ := s.command(ctx, "kubectl", "-n", key.Namespace, "get", "pods").CombinedOutput()
	events, _ := s.command(ctx, "kubectl", "-n", key.Namespace, "events", "--types=Warning").CombinedOutput()
	logs, _ := s.command(ctx, "kubectl", "-n", key.Namespace, "logs", "deployment/"+key.Name, "--all-pods", "--tail=20").CombinedOutput()
	return fmt.Errorf("%w\n%s%s%s", err, pods, events, logs)
}
