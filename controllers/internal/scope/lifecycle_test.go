package scope_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/supercluster"
)

func TestLifecycleSaysWhatMayRunAndChange(t *testing.T) {
	type marks = map[string]string
	const hasData = infrav1.EtcdBootstrappedByAnnotation
	for name, tc := range map[string]struct {
		onNamespace, onNestedCluster marks
		unprovisioned, early         bool
		lease                        *host.MoveStep
		want                         scope.Lifecycle
		mayRun, mayChange            bool
	}{
		"no data":                        {want: scope.New, mayRun: true, mayChange: true},
		"data":                           {onNamespace: marks{hasData: "a"}, want: scope.Running, mayRun: true, mayChange: true},
		"data, by the NestedCluster":     {onNestedCluster: marks{hasData: "a"}, want: scope.Running, mayRun: true, mayChange: true},
		"starting early, with data":      {onNamespace: marks{hasData: "a"}, unprovisioned: true, early: true, want: scope.StartingEarly, mayRun: true, mayChange: true},
		"retained by another manager":    {onNamespace: marks{hasData: "a", infrav1.ManagerAnnotation: "other"}, unprovisioned: true, want: scope.AwaitingAdoption, mayRun: true, mayChange: true},
		"adopted by another manager":     {onNamespace: marks{hasData: "a", infrav1.ManagerAnnotation: "other"}, want: scope.ManagedElsewhere},
		"moving in":                      {onNamespace: marks{hasData: "a", infrav1.MoveTargetAnnotation: infrav1.MoveTargetCopying}, unprovisioned: true, want: scope.Copying},
		"moved in":                       {onNamespace: marks{hasData: "a", infrav1.MoveTargetAnnotation: infrav1.MoveTargetCopied}, want: scope.Recovering, mayRun: true, mayChange: true},
		"hibernated":                     {onNamespace: marks{hasData: "a", infrav1.StoppedAnnotation: infrav1.HibernatedReason}, want: scope.Stopped},
		"waking":                         {onNestedCluster: marks{hasData: "a", infrav1.WakingAnnotation: "now"}, want: scope.Recovering, mayRun: true, mayChange: true},
		"paused":                         {onNamespace: marks{hasData: "a"}, lease: new(host.MoveOffered), want: scope.MovingOut, mayRun: true},
		"stopped for a move":             {onNamespace: marks{hasData: "a"}, lease: new(host.MoveStopped), want: scope.MovingOut},
		"moved away":                     {onNamespace: marks{hasData: "a"}, lease: new(host.MoveComplete), want: scope.MovedAway},
		"moved away, with saved objects": {onNamespace: marks{hasData: "a"}, unprovisioned: true, lease: new(host.MoveComplete), want: scope.MovedAway},
	} {
		t.Run(name, func(t *testing.T) {
			nested := &infrav1.NestedCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "demo", Annotations: tc.onNestedCluster}}
			nested.Spec.TenantID, nested.Spec.HostNamespace = "id", "host"
			if !tc.unprovisioned {
				nested.Status.Initialization.Provisioned = new(true)
			}
			if tc.early {
				nested.Status.EarlyStartAt = metav1.Now()
			}
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "host", Labels: marks{infrav1.TenantLabel: "id"}, Annotations: tc.onNamespace}}
			metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, infrav1.OwnerAnnotation, "team/demo")
			api := fake.NewClientBuilder().WithObjects(namespace).Build()
			if tc.lease != nil {
				lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "host", Name: names.MoveLease, Annotations: marks{infrav1.MoveStepAnnotation: string(*tc.lease)}}}
				if *tc.lease != host.MoveOffered {
					lease.Spec.HolderIdentity = new("target")
				}
				require.NoError(t, api.Create(t.Context(), lease))
			}
			provider := &scope.Provider{Local: &supercluster.Cluster{ID: "this", Client: api, APIReader: api}}
			s := &scope.Tenant{Provider: provider, Cluster: &clusterv1.Cluster{}, NestedCluster: nested, Policy: policy.BuiltIn("")}

			require.NoError(t, scope.Run(t.Context(), s, scope.Connect, scope.FindNamespace))

			assert.Equal(t, tc.want, s.Lifecycle())
			assert.Equal(t, tc.mayRun, scope.CheckMayRunPods(s) == nil, "may run pods")
			assert.Equal(t, tc.mayChange, scope.CheckMayChangeMachines(s) == nil, "may change machines")
		})
	}
}
