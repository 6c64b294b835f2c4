package controllers

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/patch"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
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
