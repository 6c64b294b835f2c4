//go:build slow

package stories

import (
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

//go:embed testdata/strict-platform.yaml
var strictPlatformManifests string

// strictPlatform is a webhook that does what a service mesh, AWS's load balancer controller and OpenEBS would.
type strictPlatform struct{ refusedMounts atomic.Int32 }

func (p *strictPlatform) Handle(_ context.Context, request admission.Request) admission.Response {
	var changed []byte
	var err error
	if request.Kind.Kind == "Service" {
		changed, err = changeJSON(request.Object.Raw, func(service *corev1.Service) {
			if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
				service.Spec.LoadBalancerClass = new("kube-router")
			}
		})
	} else {
		changed, err = changeJSON(request.Object.Raw, p.changePod)
	}
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, changed)
}

func (p *strictPlatform) changePod(pod *corev1.Pod) {
	own := pod.Spec.Containers[0]
	sidecar := corev1.Container{
		Name: "mesh", Image: sandbox.BusyboxImage, Command: []string{"sh", "-c", "trap exit TERM; sleep 3600 & wait"},
		Resources: own.Resources, SecurityContext: own.SecurityContext,
	}
	if own.Name == names.VolumePod && pod.Spec.Affinity.NodeAffinity != nil && pod.Spec.Affinity.PodAntiAffinity == nil { // it is to run beside etcd
		p.refusedMounts.Add(1)
		absent := &corev1.SecretVolumeSource{SecretName: "device-already-mounted"} // the kubelet's event then has a driver's words
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "busy", VolumeSource: corev1.VolumeSource{Secret: absent}})
		sidecar.VolumeMounts = []corev1.VolumeMount{{Name: "busy", MountPath: "/busy"}}
	}
	pod.Spec.Containers = append([]corev1.Container{sidecar}, pod.Spec.Containers...)
}

func changeJSON[T corev1.Pod | corev1.Service](text []byte, change func(*T)) ([]byte, error) {
	var object T
	if err := json.Unmarshal(text, &object); err != nil {
		return nil, err
	}
	change(&object)
	return json.Marshal(object)
}

func TestTenantOnAStrictPlatform(t *testing.T) {
	t.Parallel()
	platform := &strictPlatform{}
	server := httptest.NewTLSServer(&admission.Webhook{Handler: platform})
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	manifests := strings.NewReplacer(`"URL"`, server.URL, "caBundle: BUNDLE", "caBundle: "+base64.StdEncoding.EncodeToString(ca)).Replace(strictPlatformManifests)
	story.Run(t, manifests, "kubectl", "apply", "-f", "-")
	t.Cleanup(func() { story.Run(t, manifests, "kubectl", "delete", "-f", "-") })
	tenant := story.NewTenant(t, "strict", 2).WithWorkers(t, 1, story.Version)
	tenant.SetPolicy(t, tenant.Namespace, infrav1.PolicyRules{
		Placement:     infrav1.PolicyPlacement{Placement: infrav1.Placement{RuntimeClassName: "sandboxed"}},
		HostNamespace: infrav1.HostNamespacePolicy{Labels: map[string]string{"strict": "true"}, Annotations: map[string]string{host.UserRangeAnnotation: "1000680000/10000"}},
	})
	bucket := tenant.StartBucket(t)

	machine := tenant.Start(t, 1).Converge(t)[0]
	tenant.ConvergeWorkers(t)

	api := tenant.Pod(t, machine, names.APIPod)
	assert.NotNil(t, host.Container(api, "mesh"))
	assert.NotNil(t, host.Container(api, names.Relay), "the manager reaches this pod without port-forward")
	t.Run("a load balancer keeps the class that the platform gave it", func(t *testing.T) {
		tenant.Kubectl(t, "create", "service", "loadbalancer", "public", "--tcp=80")
		tenant.Await(t, `^\d`, "get", "service", "public", "-o", "jsonpath={.status.loadBalancer.ingress[0].ip}")
		tenant.Kubectl(t, "patch", "service", "public", "-p", `{"spec":{"sessionAffinity":"ClientIP"}}`)
	})
	t.Run("a restore needs no second mount", func(t *testing.T) {
		require.NoError(t, tenant.Client.Create(t.Context(), bucket.Secret(tenant.Namespace, "store", "right")))
		backup := backUp(t, tenant, "before", bucket.Store, infrav1.ReadyReason)
		tenant.Kubectl(t, "create", "configmap", "after")

		restore := requestRestore(t, tenant, "undo", infrav1.NestedRestoreSpec{BackupName: backup.Name})

		tenant.AwaitCondition(t, restore, infrav1.ReadyCondition, infrav1.ReadyReason)
		tenant.Converge(t)
		assert.Empty(t, tenant.Kubectl(t, "get", "configmap", "after", "--ignore-not-found"))
		assert.Positive(t, platform.refusedMounts.Load())
	})
}
