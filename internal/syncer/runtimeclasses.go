package syncer

import (
	"context"
	"slices"

	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/objects"
)

// runtimeHandler marks the RuntimeClasses that the syncer made. No kubelet reads it: only a class's name passes down.
const runtimeHandler = "capn-super-cluster"

// addRuntimeClasses keeps a RuntimeClass in the tenant for each that the operator names, since the tenant's API server
// admits no pod without one. It leaves the tenant's own classes alone.
func (s *syncer) addRuntimeClasses(context.Context) error {
	var offered []client.ObjectKey
	for _, name := range s.NamedRuntimeClasses() {
		offered = append(offered, client.ObjectKey{Name: name})
	}
	return s.run("runtimeclasses", 1, func(ctx context.Context, key client.ObjectKey) error {
		class, err := objects.Find(ctx, &nodev1.RuntimeClass{}, key, s.tenant)
		switch isOffered := slices.Contains(offered, key); {
		case err != nil:
			return err
		case class == nil && isOffered:
			return s.tenant.create(ctx, &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: key.Name}, Handler: runtimeHandler})
		case class != nil && !isOffered && class.Handler == runtimeHandler:
			return s.tenant.remove(ctx, class)
		}
		return nil
	}, atStart(offered...), on(s.tenant, &nodev1.RuntimeClass{}, itself))
}
