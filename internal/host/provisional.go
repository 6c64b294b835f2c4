package host

import (
	"bytes"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/podrender"
)

// renderingDigest stands for all of a rendered machine except its files, and except the other machines that its pod avoids.
func renderingDigest(rendered *podrender.Machine, init bool) string {
	machine := *rendered
	machine.APIPod = rendered.APIPod.DeepCopy()
	machine.APIPod.Spec.Affinity.PodAntiAffinity = nil
	return hash([]string{hash(machine), hash(machine.Agent), hash(init)})
}

// RenderedAs reports whether a provisional replica has the same pods, keys and files as the given machine.
func (r *Replica) RenderedAs(ctx context.Context, rendered *podrender.Machine, init bool) (bool, error) {
	files, err := r.Files(ctx)
	if err != nil {
		return false, err
	}
	for key, content := range rendered.Files {
		if !bytes.Equal(files[key], content) {
			return false, nil
		}
	}
	return r.Provisional == renderingDigest(rendered, init), nil
}

// MakeWay deletes the volume, the Secret and the Service of a provisional replica that was removed, and reports whether
// the volume is gone. The machine's next replica has the same name, and would take them for its own.
func (r *Replica) MakeWay(ctx context.Context) (bool, error) {
	if r.Provisional == "" || r.Phase() != PhaseRemoved {
		return true, nil
	}
	errs := []error{r.deleteVolume(ctx)}
	for _, object := range []client.Object{&corev1.Secret{ObjectMeta: r.meta(r.Name())}, &corev1.Service{ObjectMeta: r.meta(r.Name())}} {
		errs = append(errs, describe("deleting", object, client.IgnoreNotFound(r.Client.Delete(ctx, object))))
	}
	claim, err := r.FindVolume(ctx)
	return claim == nil, errors.Join(append(errs, err)...)
}
