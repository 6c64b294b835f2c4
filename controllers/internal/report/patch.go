package report

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/patch"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// ownedConditions are those that an object's own controller sets. The repair and maintenance controllers set others.
var ownedConditions = patch.WithOwnedConditions{Conditions: []string{
	infrav1.ReadyCondition, infrav1.SettingsHonouredCondition, infrav1.EndpointReadyCondition, infrav1.MovableCondition, infrav1.SyncerReadyCondition,
	infrav1.OffersSyncedCondition, infrav1.WorkersCanJoinCondition, infrav1.VolumesRestoredCondition, clusterv1.PausedCondition,
}}

// PatchAfter calls work, and then writes all that it has changed in the object, also if it failed. It accepts that the
// object vanishes with its last finalizer.
//
// The object's status must not be tagged omitzero. Cluster API's helper patches the conditions apart from the rest of the
// status, and would delete the whole status, conditions included, when that rest becomes empty.
func PatchAfter(ctx context.Context, api client.Client, object client.Object, work func() (ctrl.Result, error)) (ctrl.Result, error) {
	patcher, err := patch.NewHelper(object, api)
	if err != nil {
		return ctrl.Result{}, err
	}
	result, workErr := work()
	if err := errors.Join(workErr, ignoreGone(patcher.Patch(ctx, object, ownedConditions))); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}

// PatchCondition writes one condition of a NestedCluster if it is news, and records an event for a fault. It is for the
// controllers that own nothing else of that object. action is the event's.
func PatchCondition(ctx context.Context, api client.Client, recorder events.EventRecorder, nested *infrav1.NestedCluster, conditionType, action string, outcome error) error {
	condition, finding := Condition(conditionType, outcome)
	if !IsNews(nested, condition) {
		return nil
	}
	patcher, err := patch.NewHelper(nested, api)
	if err != nil {
		return err
	}
	conditions.Set(nested, condition)
	if finding != nil && finding.Fault {
		Warn(recorder, nested, condition.Reason, action, condition.Message)
	}
	return ignoreGone(patcher.Patch(ctx, nested, patch.WithOwnedConditions{Conditions: []string{conditionType}}))
}

func ignoreGone(patchErr error) error {
	if aggregate, ok := errors.AsType[kerrors.Aggregate](patchErr); ok {
		return kerrors.FilterOut(aggregate, apierrors.IsNotFound)
	}
	return patchErr
}
