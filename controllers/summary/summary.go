package summary

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/scope"
)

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

func (t tenant) summarize() (summary infrav1.Summary) {
	slices.SortFunc(t.machines, func(a, b infrav1.NestedMachine) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(t.backups, func(a, b infrav1.NestedBackup) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
	summary.API = t.api()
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
		if taken := backup.Status.TakenAt; conditions.IsTrue(&backup, infrav1.ReadyCondition) && taken.After(summary.LastBackupAt.Time) && t.existedAt(taken) {
			summary.LastBackupAt = taken
		}
	}
	return summary
}

// existedAt tells the Cluster's own backups from those of an earlier Cluster with the same name.
func (t tenant) existedAt(moment metav1.Time) bool {
	return !moment.Before(&t.cluster.CreationTimestamp)
}

// api goes by Cluster API's probe of the endpoint. That probe is slow to fail and does not reach etcd, so Up also needs a
// control plane machine that is Ready.
func (t tenant) api() infrav1.APIState {
	serves := func(m infrav1.NestedMachine) bool {
		return !scope.IsWorker(&m) && conditions.IsTrue(&m, infrav1.ReadyCondition)
	}
	switch {
	case ptr.Deref(t.nested.Spec.Hibernated, false) && conditions.GetReason(t.nested, infrav1.ReadyCondition) == infrav1.HibernatedReason:
		return infrav1.APIHibernated
	case annotations.IsPaused(t.cluster, t.cluster): // Cluster API no longer reports its probe
		return infrav1.APIUnknown
	case !scope.ControlPlaneInitialized(t.cluster):
		return infrav1.APIStarting
	case conditions.IsFalse(t.cluster, clusterv1.ClusterRemoteConnectionProbeCondition):
		return infrav1.APIDown
	case conditions.IsTrue(t.cluster, clusterv1.ClusterRemoteConnectionProbeCondition) && slices.ContainsFunc(t.machines, serves):
		return infrav1.APIUp
	}
	return infrav1.APIUnknown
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
			reason := conditions.GetReason(&m, infrav1.ReadyCondition)
			inTenant := m.DeletionTimestamp == nil && reason != "" && reason != infrav1.WaitingForMachineReason
			return scope.IsWorker(&m) == workers && inTenant && !conditions.IsTrue(&m, infrav1.ReadyCondition)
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
	case conditions.GetReason(t.cluster, clusterv1.ClusterTopologyReconciledCondition) == clusterv1.ClusterTopologyReconciledFailedReason:
		return fmt.Sprintf("%s (%s)", clusterv1.ClusterTopologyReconciledFailedReason, t.cluster.Name)
	case unready(true) >= 0:
		return of(&t.machines[unready(true)])
	}
	if backup := t.failingBackup(); backup != nil {
		return of(backup)
	}
	return ""
}

// failingBackup looks at each schedule's newest backup, and at a backup without a schedule if it is the newest of all.
func (t tenant) failingBackup() *infrav1.NestedBackup {
	seen := map[string]bool{}
	for i, backup := range t.backups {
		schedule := backup.Labels[infrav1.ScheduleLabel]
		if !seen[schedule] && backup.Failing() && t.existedAt(backup.CreationTimestamp) {
			return &t.backups[i]
		}
		seen[schedule], seen[""] = true, true
	}
	return nil
}
