package host

import (
	"context"
	"fmt"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
)

// FindStorageClass returns the named StorageClass, or nil. For an empty name it returns the one that a claim would get, which
// is the newest default.
func (t Tenant) FindStorageClass(ctx context.Context, name string) (found *storagev1.StorageClass, _ error) {
	var classes storagev1.StorageClassList
	if err := t.Client.List(ctx, &classes); err != nil {
		return nil, fmt.Errorf("listing StorageClasses: %w", err)
	}
	for _, class := range classes.Items {
		isDefault := class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
		if class.Name == name || name == "" && isDefault && (found == nil || found.CreationTimestamp.Before(&class.CreationTimestamp)) {
			found = &class
		}
	}
	return found, nil
}

// BindsAtOnce reports whether a volume of the class is made before its pod has a node.
func (t Tenant) BindsAtOnce(ctx context.Context, className string) (bool, error) {
	class, err := t.FindStorageClass(ctx, className)
	return class != nil && ptr.Deref(class.VolumeBindingMode, storagev1.VolumeBindingImmediate) == storagev1.VolumeBindingImmediate, err
}
