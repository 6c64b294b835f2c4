package syncer_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/offer"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func reported[T any](t require.TestingT, key string) (value T) {
	report := &corev1.ConfigMap{ObjectMeta: inWorkloads(translate.Report)}
	super.get(t, report)
	require.NoError(t, json.Unmarshal([]byte(report.Data[key]), &value))
	return value
}

// handOver plays the manager, and returns the problems of both sides.
func handOver(t *testing.T, offers []infrav1.Offer, kinds ...infrav1.CustomResource) (problems []string) {
	t.Helper()
	set, err := offer.Read(t.Context(), super, super.RESTMapper(), infrav1.WorkloadPolicy{Offers: offers, CustomResources: kinds})
	require.NoError(t, err)
	encoded, err := set.Encode()
	require.NoError(t, err)
	secret := &corev1.Secret{ObjectMeta: inWorkloads(offer.Secret)}
	_, err = controllerutil.CreateOrUpdate(t.Context(), super, secret, func() error {
		secret.Data = map[string][]byte{offer.SecretKey: encoded}
		return nil
	})
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) {
		report := reported[translate.OffersReport](c, translate.OffersKey)
		require.Equal(c, offer.Digest(encoded), report.Digest)
		problems = report.Problems
	})
	return append(set.Problems, problems...)
}

func TestOffersAppearChangeAndGo(t *testing.T) {
	namespace := newSerialNamespace(t)
	source := decode[corev1.Secret](t, "default", `{metadata: {name: licence, annotations: {private: note}}, stringData: {key: first}}`)
	service := decode[corev1.Service](t, "default", `{metadata: {name: shared}, spec: {selector: {app: db}, ports: [{port: 5432}]}}`)
	for _, object := range []client.Object{source, service, decode[corev1.ConfigMap](t, "default", `{metadata: {name: taken}, data: {whose: operator}}`)} {
		require.NoError(t, super.Create(t.Context(), object))
	}
	own := add[corev1.ConfigMap](t, namespace, `{metadata: {name: taken}, data: {whose: tenant}}`)
	offers := []infrav1.Offer{
		{Kind: infrav1.OfferSecret, Namespace: "default", Name: "licence", TenantNamespace: namespace},
		{Kind: infrav1.OfferService, Namespace: "default", Name: "shared", TenantNamespace: namespace + "-new", TenantName: "db"},
		{Kind: infrav1.OfferConfigMap, Namespace: "default", Name: "taken", TenantNamespace: namespace},
		{Kind: infrav1.OfferConfigMap, Namespace: "default", Name: "absent"},
	}

	problems := handOver(t, offers)

	require.Len(t, problems, 2)
	assert.Contains(t, problems[0], "workloads.offers[3]: the super cluster has no ConfigMap default/absent")
	assert.Contains(t, problems[1], "the tenant has its own object")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "licence"}}
	tenant.get(t, secret)
	assert.Equal(t, source.Data, secret.Data)
	assert.NotContains(t, secret.Annotations, "private")
	endpoints := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Namespace: namespace + "-new", Name: "db"}}
	tenant.get(t, endpoints)
	assert.Equal(t, []string{service.Spec.ClusterIP}, endpoints.Endpoints[0].Addresses)

	eventually(t, func(c *assert.CollectT) { // the API server has to load the policy
		require.ErrorContains(c, tenant.Patch(t.Context(), secret.DeepCopy(), mergePatch(t, `{stringData: {key: mine}}`), client.DryRunAll), "keeps it current")
	})
	require.NoError(t, tenant.Update(t.Context(), secret), "the rotation of an encryption key writes every Secret unchanged")
	duplicate := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "duplicate", Labels: secret.Labels, Annotations: secret.Annotations}}
	require.NoError(t, tenant.Create(t.Context(), duplicate))
	tenant.patch(t, duplicate, `{stringData: {key: mine}}`)

	super.remove(t, source)
	require.NoError(t, super.Create(t.Context(), decode[corev1.Secret](t, "default", `{metadata: {name: licence}, type: kubernetes.io/tls, stringData: {tls.crt: a, tls.key: b}}`)))
	handOver(t, offers)
	tenant.get(t, secret)
	assert.Equal(t, corev1.SecretTypeTLS, secret.Type)

	assert.Empty(t, handOver(t, nil))
	tenant.awaitGone(t, secret)
	tenant.awaitGone(t, endpoints)
	tenant.get(t, duplicate)
	tenant.get(t, own)
	assert.Equal(t, "tenant", own.Data["whose"])
}

func TestKindThatCannotBeSyncedIsNamed(t *testing.T) {
	require.NoError(t, super.Create(t.Context(), decode[apiextensionsv1.CustomResourceDefinition](t, "", `{metadata: {name: gadgets.example.com}, spec: {
		group: example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [
		{name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}, {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)))
	eventually(t, func(c *assert.CollectT) {
		_, err := super.RESTMapper().RESTMapping(schema.GroupKind{Group: "example.com", Kind: "Gadget"}, "v1", "v2")
		require.NoError(c, err)
	})
	kind := func(version, name string) infrav1.CustomResource {
		return infrav1.CustomResource{Group: "example.com", Version: version, Kind: name}
	}

	problems := handOver(t, nil, kind("v1", "Widget"), kind("v1", "Undefined"), kind("v1", "Gadget"))

	require.Len(t, problems, 2)
	assert.Contains(t, problems[0], "workloads.customResources[1]: the super cluster does not serve Undefined")
	assert.Contains(t, problems[1], "gadgets.example.com: the syncer lacks the verbs [list watch create update delete]")

	handOver(t, nil, kind("v2", "Gadget"))
	handOver(t, nil)
	definition := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "gadgets.example.com"}}
	tenant.get(t, definition)
	require.Len(t, definition.Spec.Versions, 2, "objects may be stored in the former version")
	assert.Equal(t, []bool{true, false}, []bool{definition.Spec.Versions[0].Served, definition.Spec.Versions[1].Served})
	assert.Equal(t, "v2", definition.Spec.Versions[0].Name)

	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, tenant.Create(t.Context(), decode[unstructured.Unstructured](c, "default", `{apiVersion: example.com/v2, kind: Gadget, metadata: {name: g}}`)))
	})
	assert.Contains(t, handOver(t, nil, kind("v1", "Gadget"))[0], "no webhook to convert them")
	tenant.patch(t, definition, `{spec: {names: {shortNames: [own]}}}`)
	handOver(t, nil, kind("v2", "Gadget"))
	tenant.get(t, definition)
	assert.Equal(t, []string{"own"}, definition.Spec.Names.ShortNames, "the tenant has taken the definition over")
	handOver(t, nil)
}

func TestManagerLearnsOfNodePorts(t *testing.T) {
	service := add[corev1.Service](t, newNamespace(t), `{metadata: {name: door}, spec: {type: NodePort, selector: {app: dns}, ports: [{port: 53, protocol: UDP}]}}`)
	isReported := func(t require.TestingT) bool {
		return slices.ContainsFunc(reported[[]corev1.ServicePort](t, translate.NodePortsKey), func(port corev1.ServicePort) bool {
			return port.Port == service.Spec.Ports[0].NodePort && port.Protocol == corev1.ProtocolUDP
		})
	}
	eventually(t, func(c *assert.CollectT) { require.True(c, isReported(c)) })

	tenant.remove(t, service)

	eventually(t, func(c *assert.CollectT) { require.False(c, isReported(c)) })
}
