// Package nestedsupercluster reconciles NestedSuperClusters. It keeps the manager connected to each registered cluster,
// and reports whether that takes tenants. The NestedCluster's controller places them.
package nestedsupercluster

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/finalizers"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/supercluster"
)

type reconciler struct{ *scope.Provider }

// registration is one NestedSuperCluster during one reconciliation.
type registration struct {
	*scope.Provider
	object *infrav1.NestedSuperCluster
	// cluster is nil unless it is connected, and hostNamespaces are then its tenants'.
	cluster        *supercluster.Cluster
	hostNamespaces []corev1.Namespace
}

// Reconcile implements reconcile.Reconciler.
func (r reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	object, err := objects.Find(ctx, &infrav1.NestedSuperCluster{}, req.NamespacedName, r.Client)
	if err != nil {
		return ctrl.Result{}, err
	} else if object == nil {
		r.Remotes.Forget(supercluster.Registration(req.Name))
		return ctrl.Result{}, nil
	}
	if added, err := finalizers.EnsureFinalizer(ctx, r.Client, object, infrav1.NestedSuperClusterFinalizer); added || err != nil {
		return ctrl.Result{}, err
	}
	s := &registration{Provider: r.Provider, object: object}
	return report.PatchAfter(ctx, r.Client, object, func() (ctrl.Result, error) {
		outcome := scope.Run(ctx, s, connect, countTenants, checkSameCluster, checkUnique)
		if requeue.IsTryAgain(outcome) {
			return requeue.For(outcome)
		}
		if !object.DeletionTimestamp.IsZero() {
			if outcome = reconcileDelete(ctx, s); outcome == nil {
				return ctrl.Result{}, nil
			}
		}
		setRoom(s, outcome)
		result, err := report.Ready(r.Recorder, object, outcome)
		// The manager cannot watch Secrets, so it looks for a new kubeconfig now and then.
		return util.LowestNonZeroResult(result, ctrl.Result{RequeueAfter: requeue.ForUser}), err
	})
}

// connect hands the present kubeconfig to the pool, and looks at the connection. Without a usable kubeconfig it ends that.
func connect(ctx context.Context, s *registration) error {
	user, ref := supercluster.Registration(s.object.Name), s.object.Spec.KubeconfigSecretRef
	secret, err := objects.Find(ctx, &corev1.Secret{}, client.ObjectKey{Namespace: s.ManagerNamespace, Name: ref.Name}, s.APIReader)
	if err != nil {
		return err
	}
	if secret == nil || len(secret.Data[ref.Key]) == 0 {
		err = fmt.Errorf("it does not exist with the key %s; create it from the cluster's kubeconfig", ref.Key)
	} else {
		err = s.Remotes.Register(ctx, s.object.Name, secret.Data[ref.Key])
	}
	if err != nil {
		s.Remotes.Forget(user)
		return health.Fault(infrav1.InvalidConfigurationReason, "spec.kubeconfigSecretRef: Secret %s/%s: %s", s.ManagerNamespace, ref.Name, err)
	}
	if s.cluster, err = s.Remotes.Find(user); errors.Is(err, supercluster.ErrWait) {
		return requeue.ErrTryAgain
	} else if err != nil {
		return health.Fault(infrav1.SuperClusterUnreachableReason, "The cluster cannot be used: %s\nCheck it, and the kubeconfig in Secret %s/%s.", err, s.ManagerNamespace, ref.Name)
	}
	return nil
}
