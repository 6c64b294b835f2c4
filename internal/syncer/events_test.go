package syncer_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// warn plays the real kubelet.
func warn(t *testing.T, copied *corev1.Pod, reason, message string) {
	t.Helper()
	require.NoError(t, super.Create(t.Context(), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: copied.Namespace, GenerateName: "event-"}, Reason: reason, Message: message,
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: copied.Namespace, Name: copied.Name, UID: copied.UID},
	}))
}

func TestEventsAndStatusesComeUpUnderTheTenantsNames(t *testing.T) {
	pod := addPod(t, newNamespace(t), `volumes: [{name: a, configMap: {name: settings}}, {name: b, secret: {secretName: keys}}]`)
	copied := start(t, pod, "10.1.0.10")
	const format = "no key in ConfigMap %s/%s or Secret %s for pod %s_%[1]s(%[5]s)"
	message := fmt.Sprintf(format, copied.Namespace, copied.Spec.Volumes[0].ConfigMap.Name, copied.Spec.Volumes[1].Secret.SecretName, copied.Name, copied.UID)
	want := fmt.Sprintf(format, pod.Namespace, "settings", "keys", "web", pod.UID)

	warn(t, copied, "Failed", message)
	super.setStatus(t, copied, `{containerStatuses: [{name: c, image: a, imageID: a, ready: false, restartCount: 2, state: {waiting: {message: "`+message+`"}}}]}`)

	awaitEvent(t, pod, want)
	tenant.await(t, pod, func(c *assert.CollectT) {
		require.Equal(c, &corev1.ContainerStateWaiting{Message: want}, pod.Status.ContainerStatuses[0].State.Waiting)
	})
}

func TestWarningAboutTokensComesUpOnlyIfTheyStayAway(t *testing.T) {
	for account, warned := range map[string]bool{"app": false, "missing": true} {
		t.Run(account, func(t *testing.T) {
			namespace := newNamespace(t)
			add[corev1.ServiceAccount](t, namespace, `{metadata: {name: app}}`)
			pod := addPod(t, namespace, `serviceAccountName: `+account+`, volumes: [{name: t, projected: {sources: [{serviceAccountToken: {path: t}}]}}]`)
			copied := awaitCopy(t, pod)

			warn(t, copied, "FailedMount", fmt.Sprintf("secret %q not found", translate.TokensName(pod)))

			if warned {
				awaitEvent(t, pod, `secret "service account tokens" not found`)
				return
			}
			warn(t, copied, "Started", "a later event")
			awaitEvent(t, pod, "a later event")
			consistently(func() {
				var events corev1.EventList
				require.NoError(t, tenant.List(t.Context(), &events, client.InNamespace(namespace), client.MatchingFields{"reason": "FailedMount"}))
				require.Empty(t, events.Items)
			})
		})
	}
}
