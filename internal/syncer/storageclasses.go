package syncer

import (
	"context"

	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/workload"
)

// addStorageClasses shows the operator's offer in the tenant, which may choose its own default among them.
func (s *syncer) addStorageClasses(context.Context) error {
	offer := map[client.ObjectKey]*storagev1.StorageClass{}
	var keys []client.ObjectKey
	for _, class := range s.StorageClasses {
		key := client.ObjectKeyFromObject(&class)
		offer[key], keys = &class, append(keys, key)
	}
	return s.run("storageclasses", 1, func(ctx context.Context, key client.ObjectKey) error {
		class, err := find(ctx, &storagev1.StorageClass{}, key, s.tenant)
		switch offered := offer[key]; {
		case err != nil:
			return err
		case class == nil && offered != nil:
			return s.tenant.create(ctx, offered.DeepCopy())
		case class == nil || class.Provisioner != workload.Provisioner:
			return nil
		case offered == nil:
			return s.tenant.remove(ctx, class)
		default:
			return s.tenant.update(ctx, class, func() { class.AllowVolumeExpansion = offered.DeepCopy().AllowVolumeExpansion })
		}
	}, atStart(keys...), on(s.tenant, &storagev1.StorageClass{}, itself))
}
