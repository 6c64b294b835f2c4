package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/patch"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/move"
	"github.com/capn-provider/capn/internal/names"
)

// whilePaused lets clusterctl move go on if the tenant can stay or follow. A move's pause looks like any other,
// so nothing here disturbs the tenant.
func (s *clusterScope) whilePaused(ctx context.Context) (result ctrl.Result, err error) {
	s.transfers.Forget(s.nestedCluster.Spec.TenantID)
	// Without a status this is the target of a move, and the carrier is in use.
	if s.cluster == nil || !s.provisioned() || !s.nestedCluster.DeletionTimestamp.IsZero() {
		return result, nil
	}
	patcher, err := patch.NewHelper(s.nestedCluster, s.Client)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, patchUnlessGone(ctx, patcher, s.nestedCluster)) }()

	if !s.remote() {
		if err := run(ctx, s.connect, s.findNamespace); err != nil {
			return result, err
		}
	}
	if !ptr.Deref(s.cluster.Spec.Paused, false) { // only this object is paused
		if !metav1.HasAnnotation(s.nestedCluster.ObjectMeta, clusterctlv1.BlockMoveAnnotation) {
			metav1.SetMetaDataAnnotation(&s.nestedCluster.ObjectMeta, clusterctlv1.BlockMoveAnnotation, "true")
		} else if s.namespace != nil {
			err = s.withdrawOffer(ctx)
		}
		return result, err
	}
	// Once the block is lifted, clusterctl may be deleting the Machines.
	if !metav1.HasAnnotation(s.nestedCluster.ObjectMeta, clusterctlv1.BlockMoveAnnotation) {
		return result, nil
	}
	if err := s.setMovable(ctx); err != nil || !conditions.IsTrue(s.nestedCluster, infrav1.MovableCondition) {
		return ctrl.Result{RequeueAfter: slowly}, err
	}
	if !s.remote() {
		if offered, err := s.offer(ctx); !offered {
			return ctrl.Result{RequeueAfter: soon}, err
		}
	}
	delete(s.nestedCluster.Annotations, clusterctlv1.BlockMoveAnnotation)
	return result, nil
}

// offer reports whether the carrier now leads to the tenant.
func (s *clusterScope) offer(ctx context.Context) (bool, error) {
	offer, err := s.host().EnsureOffer(ctx)
	if err != nil {
		return false, err
	}
	credentials, err := offer.Credentials(ctx)
	if err != nil || len(credentials.Data[corev1.ServiceAccountTokenKey]) == 0 {
		return false, err
	}
	ticket := move.Ticket{
		Server: s.MoveSourceURL, CA: credentials.Data[corev1.ServiceAccountRootCAKey], Token: credentials.Data[corev1.ServiceAccountTokenKey],
		Source: s.Local.ID, Offer: offer.ID(), Image: s.AgentImage, PullSecrets: offer.PullSecrets,
	}
	err = errors.Join(s.copyOperatorPullSecrets(ctx), s.fillCarrier(ctx, ticket.Data()))
	return err == nil, err
}

// withdrawOffer ends what a pause began, unless another cluster has taken the tenant meanwhile.
func (s *clusterScope) withdrawOffer(ctx context.Context) error {
	return s.withdraw(ctx, s.super.Client)
}

func (s *clusterScope) withdraw(ctx context.Context, reader client.Reader) error {
	offer, err := s.host().FindOffer(ctx, reader)
	switch {
	case offer == nil:
		return err
	case offer.Taker() != "":
		return movedAway(offer)
	}
	return offer.Withdraw(ctx)
}

func (s *clusterScope) fillCarrier(ctx context.Context, data map[string][]byte) error {
	return s.editSecret(ctx, names.Carrier(s.nestedCluster.Spec.TenantID), func(carrier *corev1.Secret) { carrier.Data = data })
}

// staySettled keeps an empty carrier, since clusterctl moves only what existed before its pause.
func (s *clusterScope) staySettled(ctx context.Context) error {
	if !s.remote() && s.MoveSourceURL != "" {
		carrier, err := s.findSecret(ctx, names.Carrier(s.nestedCluster.Spec.TenantID))
		switch {
		case err == nil && carrier == nil:
			err = s.createCarrier(ctx)
		case err == nil && len(carrier.Data) > 0:
			if err = s.withdraw(ctx, s.super.Live); err == nil { // the cache may have missed it
				err = s.fillCarrier(ctx, nil)
			}
		}
		if err != nil {
			return err
		}
	}
	return s.setMovable(ctx)
}

func (s *clusterScope) createCarrier(ctx context.Context) error {
	carrier := &corev1.Secret{Type: infrav1.CarrierSecretType, ObjectMeta: metav1.ObjectMeta{
		Namespace: s.nestedCluster.Namespace, Name: names.Carrier(s.nestedCluster.Spec.TenantID),
		Labels: map[string]string{clusterv1.ClusterNameLabel: s.cluster.Name},
	}}
	err := controllerutil.SetOwnerReference(s.nestedCluster, carrier, s.Client.Scheme())
	if err == nil {
		err = client.IgnoreAlreadyExists(s.Client.Create(ctx, carrier))
	}
	if err != nil {
		return fmt.Errorf("creating Secret %s: %w", carrier.Name, err)
	}
	return nil
}

func (s *clusterScope) setMovable(ctx context.Context) error {
	reason, message, err := s.movability(ctx)
	if err != nil {
		return err
	}
	condition := metav1.Condition{Type: infrav1.MovableCondition, Status: metav1.ConditionTrue, Reason: reason, Message: message}
	if reason != infrav1.PodsStayReason && reason != infrav1.TenantFollowsReason {
		condition.Status = metav1.ConditionFalse
		condition.Message += " clusterctl move waits for some minutes and gives up before it has deleted anything. " +
			"It leaves every Cluster of the namespace paused: set their spec.paused to false."
	}
	conditions.Set(s.nestedCluster, condition)
	return nil
}

func (s *clusterScope) movability(ctx context.Context) (reason, message string, _ error) {
	// clusterctl would create a deleting Machine as a live one, without the etcd member that it has lost.
	if ptr.Deref(s.cluster.Spec.Paused, false) {
		if machines, err := s.controlPlaneMachines(ctx); err != nil || len(machines.Filter(collections.HasDeletionTimestamp)) > 0 {
			return infrav1.TenantNotSettledReason, "The tenant cannot be moved while a machine is leaving.", err
		}
	}
	if restoring, err := s.restoring(ctx); restoring || err != nil {
		return infrav1.TenantNotSettledReason, "The tenant cannot be moved during a restore.", err
	}
	if s.remote() {
		return infrav1.PodsStayReason, "In a move the pods keep running in their super cluster, under the new manager.", nil
	}
	if s.virtualWorkers() {
		return infrav1.WorkloadsBoundReason, "The tenant's workloads and their addresses belong to this cluster, so it cannot follow a move.", nil
	}
	address := s.nestedCluster.Spec.ControlPlaneEndpoint.Host
	assigned, err := s.host().LoadBalancerAddress(ctx)
	switch {
	case err != nil:
		return "", "", err
	case isIP(address) || address == assigned:
		return infrav1.EndpointBoundReason, "The endpoint " + address + " is an address of this cluster, so the tenant cannot follow a move.", nil
	case s.MoveSourceURL == "":
		return infrav1.NoMoveSourceURLReason, "The tenant can follow a move once this manager has --move-source-url.", nil
	}
	if why, err := s.unsettled(ctx); why != "" || err != nil {
		return infrav1.TenantNotSettledReason, "The tenant cannot follow a move while " + why + ".", err
	}
	message = "In a move the tenant is stopped briefly, and follows with its data."
	if address != names.ServiceDNS(names.EndpointService, s.namespace.Name) {
		message += " You must then make " + address + " lead to the target."
	}
	return infrav1.TenantFollowsReason, message, nil
}

// restoring goes by the requests, since a remote super cluster need not be reachable for a move.
func (s *clusterScope) restoring(ctx context.Context) (bool, error) {
	var requests infrav1.NestedRestoreList
	err := s.Client.List(ctx, &requests, client.InNamespace(s.cluster.Namespace))
	return slices.ContainsFunc(requests.Items, func(r infrav1.NestedRestore) bool {
		return r.Spec.ClusterName == s.cluster.Name && controllerutil.ContainsFinalizer(&r, infrav1.NestedRestoreFinalizer)
	}), err
}

// unsettled says why the volumes here are not exactly those of the Machines that would move.
func (s *clusterScope) unsettled(ctx context.Context) (string, error) {
	if s.namespace == nil || s.arrival() != "" {
		return "its data is not all here", nil
	}
	// Only a pause decides anything, and is worth requests past the cache.
	reader := client.Reader(s.super.Client)
	if ptr.Deref(s.cluster.Spec.Paused, false) {
		reader = s.super.Live
		if carrier, err := s.findSecret(ctx, names.Carrier(s.nestedCluster.Spec.TenantID)); carrier == nil {
			return "it has no carrier Secret, which is made when the Cluster is not paused", err
		}
	}
	records, recordsErr := s.host().Machines(ctx, reader)
	machines, machinesErr := s.controlPlaneMachines(ctx)
	if err := errors.Join(recordsErr, machinesErr); err != nil {
		return "", err
	}
	changing := slices.ContainsFunc(records, func(m *host.Machine) bool {
		return !m.Serving || m.Released || machines[m.NodeName()] == nil
	})
	if changing || len(records) == 0 || len(records) != len(machines) {
		return "a machine is joining or leaving", nil
	}
	for _, m := range records {
		pods, err := m.Pods(ctx, reader)
		if err != nil || !host.PodReady(pods.API) {
			return "machine " + m.NodeName() + " is not running", err
		}
	}
	return "", nil
}
