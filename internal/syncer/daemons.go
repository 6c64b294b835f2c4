package syncer

import (
	"context"
	"encoding/json"
	"net/http"

	"gomodules.xyz/jsonpatch/v2"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const daemonsPath = "/daemons"

// daemons places the pods that DaemonSets make for control plane machines. Those Nodes show no room, which keeps every
// other pod away, so the scheduler would leave such a pod Pending for ever.
type daemons struct{ tenant side }

// nodeFor returns the name of the control plane machine's Node that an unscheduled pod is for, or "".
func (d daemons) nodeFor(ctx context.Context, pod *corev1.Pod) (string, error) {
	name := translate.DaemonsNode(pod)
	if name == "" {
		return "", nil
	}
	if node, err := objects.Find(ctx, &corev1.Node{}, client.ObjectKey{Name: name}, d.tenant); !translate.RunsDaemons(node) {
		return "", err
	}
	return name, nil
}

// Handle names the Node in a pod that is being created, so that the scheduler never warns of it. It changes nothing else,
// and so needs no secret.
func (d daemons) Handle(ctx context.Context, request admission.Request) admission.Response {
	pod := &corev1.Pod{}
	if err := json.Unmarshal(request.Object.Raw, pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if name, _ := d.nodeFor(ctx, pod); name != "" { // after an error, bind does it
		return admission.Patched("", jsonpatch.NewOperation("add", "/spec/nodeName", name))
	}
	return admission.Allowed("")
}

// bind places a pod that the webhook has missed.
func (d daemons) bind(ctx context.Context, pod *corev1.Pod) error {
	name, err := d.nodeFor(ctx, pod)
	if name == "" || pod.DeletionTimestamp != nil {
		return err
	}
	binding := &corev1.Binding{Target: corev1.ObjectReference{Kind: "Node", Name: name}}
	binding.Name, binding.UID = pod.Name, pod.UID
	return client.IgnoreNotFound(d.tenant.SubResource("binding").Create(ctx, pod, binding))
}

// daemonsWebhook turns the registration of the webhook for Services into that for the pods of DaemonSets.
func daemonsWebhook(services registrationv1.MutatingWebhook, url string) registrationv1.MutatingWebhook {
	hook := *services.DeepCopy()
	hook.Name, hook.ClientConfig.URL = "daemons.capn.cluster.x-k8s.io", new(url+daemonsPath)
	hook.Rules[0].Operations, hook.Rules[0].Resources = []registrationv1.OperationType{registrationv1.Create}, []string{"pods"}
	hook.MatchConditions = []registrationv1.MatchCondition{{
		Name: "of-a-daemonset", Expression: "has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(owner, owner.kind == 'DaemonSet')",
	}}
	hook.FailurePolicy, hook.SideEffects, hook.TimeoutSeconds = new(registrationv1.Ignore), new(registrationv1.SideEffectClassNone), new(int32(2))
	return hook
}
