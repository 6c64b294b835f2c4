package syncer_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// giveAway leaves a tenant's Service as a restore does: without a copy, and with what the spec names in another's hands.
// No copy can be made until allow is called.
func giveAway(t *testing.T, original *corev1.Service, spec corev1.ServiceSpec) (other *corev1.Service, allow func()) {
	t.Helper()
	copied := awaitCopy(t, original)
	allow = super.refuse(t, copied, "services", registrationv1.Create, "true")
	super.remove(t, copied)
	// A deletion releases a node port that TCP and UDP share twice. If the syncer's next try takes the port in between, that
	// try's rollback frees it again, whoever has it by then. So the port is given away only after a try has ended.
	stored := original.DeepCopy()
	tenant.await(t, stored, func(c *assert.CollectT) {
		require.Len(c, stored.Status.Conditions, 1)
		require.Contains(c, stored.Status.Conditions[0].Message, "refused by the test")
	})
	other = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "other-"}, Spec: spec}
	eventually(t, func(c *assert.CollectT) { require.NoError(c, super.Create(t.Context(), other)) })
	return other, allow
}

func holding(address string) corev1.ServiceSpec {
	return corev1.ServiceSpec{ClusterIP: address, Ports: []corev1.ServicePort{{Port: 80}}}
}

// awaitOwnAllocations waits until the Service has just what its copy has, and shows no trace of a repair.
func awaitOwnAllocations(t *testing.T, original *corev1.Service) {
	t.Helper()
	copied := copyOf(original)
	eventually(t, func(c *assert.CollectT) {
		stored := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: original.Namespace, Name: original.Name}}
		tenant.get(c, stored)
		super.get(c, copied)
		require.Equal(c, translate.Allocations(copied), translate.Allocations(stored))
		require.Empty(c, stored.Status.Conditions)
		*original = *stored
	})
}

func TestServiceGivesUpOnlyWhatIsSomebodyElses(t *testing.T) {
	onPort := func(port int32) corev1.ServiceSpec {
		return corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80, NodePort: port}}}
	}
	for name, taken := range map[string]func(own corev1.ServiceSpec) corev1.ServiceSpec{
		"its address":             func(own corev1.ServiceSpec) corev1.ServiceSpec { return holding(own.ClusterIP) },
		"a node port":             func(own corev1.ServiceSpec) corev1.ServiceSpec { return onPort(own.Ports[1].NodePort) },
		"its health check's port": func(own corev1.ServiceSpec) corev1.ServiceSpec { return onPort(own.HealthCheckNodePort) },
		"all of them":             func(own corev1.ServiceSpec) corev1.ServiceSpec { return own },
	} {
		t.Run(name, func(t *testing.T) {
			original := add[corev1.Service](t, newNamespace(t), `{
				metadata: {name: web, finalizers: [example.com/own], annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 192.0.2.0/24}},
				spec: {type: LoadBalancer, externalTrafficPolicy: Local, sessionAffinity: ClientIP, selector: {app: web},
					ports: [{name: http, port: 80}, {name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}}`)
			before := original.DeepCopy()

			other, allow := giveAway(t, original, taken(*original.Spec.DeepCopy()))
			allow()

			awaitOwnAllocations(t, original)
			foreign, own := translate.Allocations(other), translate.Allocations(original)
			assert.Empty(t, own.Intersection(foreign))
			assert.True(t, own.IsSuperset(translate.Allocations(before).Difference(foreign)), "%v became %v", translate.Allocations(before), own)
			assert.Equal(t, before.UID, original.UID)
			assert.Equal(t, before.Annotations, original.Annotations)
			translate.TakeAllocations(before, original)
			assert.Equal(t, before.Spec, original.Spec)
			awaitEvent(t, original, "The super cluster could not give this Service")
		})
	}
}

func TestNoPodLearnsAnAddressThatIsSomebodyElses(t *testing.T) {
	namespace := newNamespace(t)
	original := add[corev1.Service](t, namespace, service("selector: {v: blue}"))
	other, allow := giveAway(t, original, holding(original.Spec.ClusterIP))

	pod := addPod(t, namespace, "")

	tenant.await(t, original, func(c *assert.CollectT) {
		require.Equal(c, corev1.ServiceTypeExternalName, original.Spec.Type, "it has no copy, and must lead nowhere")
		require.Len(c, original.Status.Conditions, 1)
		require.Contains(c, original.Status.Conditions[0].Message, "refused by the test")
	})
	awaitVariable(t, pod, "WEB_SERVICE_HOST", "")
	tenant.patch(t, original, `{spec: {selector: {v: green}}}`)
	allow()
	awaitOwnAllocations(t, original)
	assert.Equal(t, map[string]string{"v": "green"}, original.Spec.Selector)
	assert.NotEqual(t, other.Spec.ClusterIP, original.Spec.ClusterIP)
	awaitVariable(t, pod, "WEB_SERVICE_HOST", original.Spec.ClusterIP)
}

// TestDNSGetsAnAddressOfItsOwn is not parallel, because no pod starts meanwhile.
func TestDNSGetsAnAddressOfItsOwn(t *testing.T) {
	awaitReadiness := func(status int) {
		eventually(t, func(c *assert.CollectT) {
			response, err := http.Get("http://" + probeAddress + "/readyz")
			require.NoError(c, err)
			require.NoError(c, response.Body.Close())
			require.Equal(c, status, response.StatusCode)
		})
	}
	dns := decode[corev1.Service](t, "kube-system", `{metadata: {name: kube-dns}}`)
	tenant.await(t, dns, func(c *assert.CollectT) { require.NotEmpty(c, dns.Spec.ClusterIP) })
	awaitReadiness(http.StatusOK)

	other, allow := giveAway(t, dns, holding(dns.Spec.ClusterIP))
	awaitReadiness(http.StatusInternalServerError)
	allow()

	awaitOwnAllocations(t, dns)
	assert.NotEqual(t, other.Spec.ClusterIP, dns.Spec.ClusterIP)
	awaitReadiness(http.StatusOK)
}

// TestDNSKeepsItsAddressThroughAnOutage is not parallel, because no pod starts meanwhile.
func TestDNSKeepsItsAddressThroughAnOutage(t *testing.T) {
	dns := decode[corev1.Service](t, "kube-system", `{metadata: {name: kube-dns}}`)
	awaitOwnAllocations(t, dns)
	address, copied := dns.Spec.ClusterIP, awaitCopy(t, dns)
	allow := super.refuse(t, copied, "services", registrationv1.Create, "true")
	super.remove(t, copied)
	tenant.await(t, dns, func(c *assert.CollectT) {
		require.Len(c, dns.Status.Conditions, 1)
		require.Greater(c, time.Since(dns.Status.Conditions[0].LastTransitionTime.Time), 4*time.Second)
	})

	allow()

	awaitOwnAllocations(t, dns)
	assert.Equal(t, address, dns.Spec.ClusterIP)
}

func TestParkingAnnotationBringsNoExternalNameIntoTheSuperCluster(t *testing.T) {
	namespace := newNamespace(t)
	original := decode[corev1.Service](t, namespace, `{
		metadata: {name: web, annotations: {capn.cluster.x-k8s.io/parked: '{"spec": {"type": "ExternalName", "externalName": "example.com"}}'}},
		spec: {type: ExternalName, externalName: no-address.invalid}}`)
	copies, err := super.Watch(t.Context(), &corev1.ServiceList{}, client.MatchingFields{"metadata.name": copyOf(original).Name})
	require.NoError(t, err)
	defer copies.Stop()

	require.NoError(t, tenant.Create(t.Context(), original))

	tenant.await(t, original, func(c *assert.CollectT) { require.Equal(c, "example.com", original.Spec.ExternalName) })
	assert.Empty(t, copies.ResultChan())
}
