package watch

import (
	"context"
	"maps"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// awaitingPlace is the value of BySuperCluster for the tenants that may be waiting for room. No object has such a name.
const awaitingPlace = "*"

func superClusterKeys(nested *infrav1.NestedCluster) (keys []string) {
	wanted := nested.Spec.SuperCluster
	if wanted.Name != "" {
		keys = append(keys, wanted.Name)
	}
	if (wanted.Name != "" || wanted.Selector != nil) && !nested.InCharge() {
		keys = append(keys, awaitingPlace)
	}
	return keys
}

// TenantsOfRegistration returns a handler for NestedSuperClusters. Any change asks for the NestedClusters that wait for a
// place. Those that run there are many, and are left alone when only the numbers change.
func TenantsOfRegistration(reader client.Reader) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	enqueue := func(ctx context.Context, q queue, keys ...string) {
		for _, key := range keys {
			for _, request := range Keys(ctx, reader, &infrav1.NestedClusterList{}, client.MatchingFields{BySuperCluster: key}) {
				q.Add(request)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			enqueue(ctx, q, awaitingPlace, e.Object.GetName())
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) {
			enqueue(ctx, q, awaitingPlace, e.Object.GetName())
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			enqueue(ctx, q, awaitingPlace)
			before, after := e.ObjectOld.(*infrav1.NestedSuperCluster), e.ObjectNew.(*infrav1.NestedSuperCluster)
			if !maps.Equal(before.Labels, after.Labels) || conditions.GetReason(before, infrav1.ReadyCondition) != conditions.GetReason(after, infrav1.ReadyCondition) {
				enqueue(ctx, q, after.Name)
			}
		},
	}
}
