package controllers_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/offer"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func (f *fixture) inWorkloads(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.workloadNamespace().Name, Name: name}
}

// reportAsSyncer sets one key of the syncer's report.
func reportAsSyncer[T any](t *testing.T, f *fixture, key string, value T) {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	report := &corev1.ConfigMap{ObjectMeta: f.inWorkloads(translate.Report)}
	eventually(t, func(c *assert.CollectT) {
		_, err := controllerutil.CreateOrUpdate(t.Context(), super, report, func() error {
			report.Labels, report.Data = map[string]string{infrav1.TenantLabel: f.nested.Spec.TenantID}, map[string]string{key: string(text)}
			return nil
		})
		require.NoError(c, err)
	})
}

func TestOffersReachTheSyncerAndItsVerdictTheOperator(t *testing.T) {
	t.Parallel()
	f := withVirtualWorkers(t).provision(t)
	f.addMachine(t).run(t)
	source := &corev1.Secret{ObjectMeta: f.beside("licence"), StringData: map[string]string{"key": "first"}}
	create(t, source, &corev1.Service{ObjectMeta: f.beside("db"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 5432}}}})
	rules := infrav1.PolicyRules{Workloads: infrav1.WorkloadPolicy{Offers: []infrav1.Offer{
		{Kind: infrav1.OfferSecret, Namespace: source.Namespace, Name: "licence"}, {Kind: infrav1.OfferService, Namespace: source.Namespace, Name: "db"},
	}}}
	handedOver, opening := &corev1.Secret{ObjectMeta: f.inWorkloads(offer.Secret)}, &networkingv1.NetworkPolicy{ObjectMeta: f.inWorkloads("offers")}
	awaitKey := func(want string) (digest string) {
		eventually(t, func(c *assert.CollectT) {
			get(c, handedOver)
			set, err := offer.Decode(handedOver.Data[offer.SecretKey])
			require.NoError(c, err)
			require.Equal(c, want, string(set.Secrets[0].Data["key"]))
		})
		return offer.Digest(handedOver.Data[offer.SecretKey])
	}

	super.setPolicy(t, f.nested.Namespace, rules)

	digest := awaitKey("first")
	get(t, opening)
	super.awaitCondition(t, f.nested, infrav1.OffersSyncedCondition, infrav1.StartingReason)
	reportAsSyncer(t, f, translate.OffersKey, translate.OffersReport{Digest: digest, Problems: []string{"no rights"}})
	super.awaitCondition(t, f.nested, infrav1.OffersSyncedCondition, infrav1.CannotSyncReason, "no rights")
	reportAsSyncer(t, f, translate.OffersKey, translate.OffersReport{Digest: digest})
	super.awaitCondition(t, f.nested, infrav1.OffersSyncedCondition, infrav1.ReadyReason)

	edit(t, source, func() { source.Data["key"] = []byte("second") })
	awaitKey("second")

	super.setPolicy(t, f.nested.Namespace, infrav1.PolicyRules{})
	awaitGone(t, handedOver)
	awaitGone(t, opening)
	eventually(t, func(c *assert.CollectT) {
		get(c, f.nested)
		require.False(c, conditions.Has(f.nested, infrav1.OffersSyncedCondition))
	})
}

func TestWorkersServiceHasTheTenantsNodePorts(t *testing.T) {
	t.Parallel()
	f := withVirtualWorkers(t).provision(t)
	f.addMachine(t).run(t)
	m := f.addMachine(t, asWorker)
	m.report(t, names.WorkerPod)
	service, opening := &corev1.Service{ObjectMeta: f.inHost(m.machine.Name)}, &networkingv1.NetworkPolicy{ObjectMeta: f.inHost("node-ports")}
	awaitPorts := func(want ...int32) {
		eventually(t, func(c *assert.CollectT) {
			get(c, service)
			var ports []int32
			for _, port := range service.Spec.Ports {
				ports = append(ports, port.Port)
			}
			require.Equal(c, want, ports)
		})
	}

	reportAsSyncer(t, f, translate.NodePortsKey, []corev1.ServicePort{{Name: "udp-30053", Protocol: corev1.ProtocolUDP, Port: 30053, TargetPort: intstr.FromInt32(30053)}})
	awaitPorts(names.AgentPort, 30053)
	eventually(t, func(c *assert.CollectT) { get(c, opening) })

	reportAsSyncer(t, f, translate.NodePortsKey, []corev1.ServicePort{})
	awaitPorts(names.AgentPort)
	awaitGone(t, opening)
}
