package host

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
)

// WorkerAdmitted reports whether a policy has allowed the worker this placement before. A Service that does not say is
// from the first release.
func (t Tenant) WorkerAdmitted(ctx context.Context, machine string, placement infrav1.Placement) (bool, error) {
	service, err := objects.Find(ctx, &corev1.Service{}, t.key(names.Host(machine)), t.Client)
	if service == nil {
		return false, err
	}
	digest, says := service.Annotations[infrav1.AdmittedAnnotation]
	return !says || digest == hash(placement), nil
}

// MarkAdmitted notes on a worker's rendered Service that its placement is allowed. EnsureAuxiliary stores that.
func MarkAdmitted(service *corev1.Service, placement infrav1.Placement) {
	metav1.SetMetaDataAnnotation(&service.ObjectMeta, infrav1.AdmittedAnnotation, hash(placement))
}
