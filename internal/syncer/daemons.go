package syncer

import (
	"context"
	"encoding/json"
	"net/http"

	"gomodules.xyz/jsonpatch/v2"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const daemonsPath = "/daemons"

// daemons places the pods that DaemonSets make for control plane machines. Those Nodes show no room, which keeps every
// other pod away, so the scheduler would leave such a pod Pending for ever.
type daemons struct{ tenant side }

// addDaemons serves and registers the webhook for those pods.
func (s *syncer) addDaemons(context.Context) error {
	s.manager.GetWebhookServer().Register(daemonsPath, &admission.Webhook{Handler: daemons{s.tenant}})
	key := client.ObjectKey{Name: "capn-daemons"}
	return s.run("daemons", 1, func(ctx context.Context, _ client.ObjectKey) error {
		configuration := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: key.Name}}
		_, err := controllerutil.CreateOrUpdate(ctx, s.tenant, configuration, func() error {
			configuration.Webhooks = daemonsWebhooks(s.AdmissionURL+daemonsPath, s.AdmissionCA)
			return nil
		})
		return client.IgnoreAlreadyExists(err)
	}, atStart(key), on(s.tenant, &registrationv1.MutatingWebhookConfiguration{}, only[*registrationv1.MutatingWebhookConfiguration](key)))
}

// daemonsWebhooks has every default filled in, so that a stored configuration compares equal.
func daemonsWebhooks(url string, ca []byte) []registrationv1.MutatingWebhook {
	return []registrationv1.MutatingWebhook{{
		Name: "daemons.capn.cluster.x-k8s.io", ClientConfig: registrationv1.WebhookClientConfig{URL: &url, CABundle: ca},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}, Scope: new(registrationv1.AllScopes)},
		}},
		MatchConditions: []registrationv1.MatchCondition{{
			Name: "of-a-daemonset", Expression: "has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(owner, owner.kind == 'DaemonSet')",
		}},
		FailurePolicy: new(registrationv1.Ignore), MatchPolicy: new(registrationv1.Equivalent), SideEffects: new(registrationv1.SideEffectClassNone),
		NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{}, TimeoutSeconds: new(int32(2)),
		ReinvocationPolicy: new(registrationv1.NeverReinvocationPolicy), AdmissionReviewVersions: []string{"v1"},
	}}
}

// nodeFor returns the name of the control plane machine's Node that an unscheduled pod is for, or "".
func (d daemons) nodeFor(ctx context.Context, pod *corev1.Pod) (string, error) {
	name := translate.DaemonsNode(pod)
	if name == "" {
		return "", nil
	}
	// A DaemonSet may see a new Node before the cache does.
	if node, err := objects.Find(ctx, &corev1.Node{}, client.ObjectKey{Name: name}, d.tenant, d.tenant.apiReader); !translate.RunsDaemons(node) {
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
