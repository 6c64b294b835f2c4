package summary

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
)

// probeLag is longer than Cluster API's probe, with its default flags, takes to report an API that has stopped answering.
const probeLag = 90 * time.Second

// troubles are the NestedCluster's conditions, beside Ready, that are a problem when False. The gravest comes first.
var troubles = []string{
	infrav1.EndpointReadyCondition, infrav1.EtcdHasRoomCondition, infrav1.KeysAvailableCondition, infrav1.WritesAdmittedCondition,
	infrav1.SyncerReadyCondition, infrav1.WorkersCanJoinCondition, infrav1.OffersSyncedCondition, infrav1.WithinPolicyCondition,
}

// tenant has the objects that a summary is made from. controlPlane may be nil.
type tenant struct {
	cluster      *clusterv1.Cluster
	nested       *infrav1.NestedCluster
	controlPlane *controlplanev1.KubeadmControlPlane
	machines     []infrav1.NestedMachine
	backups      []infrav1.NestedBackup
}

// summarize also returns how soon the summary would change by time alone, or zero.
func (t tenant) summarize(now time.Time) (summary infrav1.Summary, again time.Duration) {
	slices.SortFunc(t.machines, func(a, b infrav1.NestedMachine) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(t.backups, func(a, b infrav1.NestedBackup) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
	summary.API, again = t.api(now)
	summary.Problem = t.problem(summary.API)
	if t.controlPlane != nil && len(t.controlPlane.Status.Versions) > 0 {
		summary.Version = t.controlPlane.Status.Versions[0].Version // Cluster API's contract puts the oldest first
	}
	switch where := t.nested.Spec.SuperCluster; {
	case where.Name != "":
		summary.SuperCluster = where.Name
	case where.KubeconfigSecretRef.Name != "":
		summary.SuperCluster = "secret/" + where.KubeconfigSecretRef.Name
	case where.Selector == nil:
		summary.SuperCluster = "(local)"
	}
	for _, backup := range t.backups {
		// One that is older than the Cluster is of an earlier Cluster with that name.
		if taken := backup.Status.TakenAt; conditions.IsTrue(&backup, infrav1.ReadyCondition) && taken.After(summary.LastBackupAt.Time) && !taken.Before(&t.cluster.CreationTimestamp) {
			summary.LastBackupAt = taken
		}
	}
	return summary, again
}

// api goes by Cluster API's probe of the endpoint. It doubts that for a while once no control plane machine is Ready.
func (t tenant) api(now time.Time) (_ infrav1.APIState, again time.Duration) {
	switch {
	case ptr.Deref(t.nested.Spec.Hibernated, false) && conditions.GetReason(t.nested, infrav1.ReadyCondition) == infrav1.HibernatedReason:
		return infrav1.APIHibernated, 0
	case annotations.IsPaused(t.cluster, t.cluster): // Cluster API no longer reports its probe
		return infrav1.APIUnknown, 0
	case !scope.ControlPlaneInitialized(t.cluster):
		return infrav1.APIStarting, 0
	case conditions.IsFalse(t.cluster, clusterv1.ClusterRemoteConnectionProbeCondition):
		return infrav1.APIDown, 0
	case !conditions.IsTrue(t.cluster, clusterv1.ClusterRemoteConnectionProbeCondition):
		return infrav1.APIUnknown, 0
	}
	for _, machine := range t.machines {
		ready := conditions.Get(&machine, infrav1.ReadyCondition)
		switch {
		case ready == nil || scope.IsWorker(&machine):
		case conditions.IsTrue(&machine, infrav1.ReadyCondition):
			return infrav1.APIUp, 0
		default:
			again = max(again, ready.LastTransitionTime.Add(probeLag).Sub(now))
		}
	}
	if again > 0 {
		return infrav1.APIUnknown, again
	}
	return infrav1.APIUp, 0
}

func (t tenant) problem(api infrav1.APIState) string {
	of := func(object interface {
		conditions.Getter
		GetName() string
	}) string {
		return fmt.Sprintf("%s (%s)", conditions.GetReason(object, infrav1.ReadyCondition), object.GetName())
	}
	unready := func(workers bool) int {
		return slices.IndexFunc(t.machines, func(m infrav1.NestedMachine) bool {
			return scope.IsWorker(&m) == workers && m.DeletionTimestamp == nil && conditions.Has(&m, infrav1.ReadyCondition) && !conditions.IsTrue(&m, infrav1.ReadyCondition)
		})
	}
	trouble := slices.IndexFunc(troubles, func(condition string) bool { return conditions.IsFalse(t.nested, condition) })
	switch {
	case api == infrav1.APIHibernated:
		return ""
	case annotations.IsPaused(t.cluster, t.nested):
		return clusterv1.PausedReason
	case !conditions.IsTrue(t.nested, infrav1.ReadyCondition):
		return conditions.GetReason(t.nested, infrav1.ReadyCondition)
	case unready(false) >= 0:
		return of(&t.machines[unready(false)])
	case trouble >= 0:
		return conditions.GetReason(t.nested, troubles[trouble])
	case api == infrav1.APIDown:
		return fmt.Sprintf("%s (%s)", conditions.GetReason(t.cluster, clusterv1.ClusterRemoteConnectionProbeCondition), t.cluster.Name)
	case unready(true) >= 0:
		return of(&t.machines[unready(true)])
	case len(t.backups) > 0 && t.backups[0].Failing():
		return of(&t.backups[0])
	}
	return ""
}
