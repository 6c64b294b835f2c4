package host

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/objects"
)

// Judged is what a policy judges of a pod without a record: a worker's placement, or the konnectivity servers' image.
type Judged interface{ infrav1.Placement | string }

// Admitted reports whether a policy has allowed this value before, for the pods of the named Service. A Service that does not
// say is from the first release.
func Admitted[T Judged](ctx context.Context, t Tenant, name string, value T) (bool, error) {
	service, err := objects.Find(ctx, &corev1.Service{}, t.key(name), t.Client)
	if service == nil {
		return false, err
	}
	digest, says := service.Annotations[infrav1.AdmittedAnnotation]
	return !says || digest == hash(value), nil
}

// MarkAdmitted notes on a rendered Service that the value is allowed. EnsureAuxiliary stores that.
func MarkAdmitted[T Judged](service *corev1.Service, value T) {
	metav1.SetMetaDataAnnotation(&service.ObjectMeta, infrav1.AdmittedAnnotation, hash(value))
}
