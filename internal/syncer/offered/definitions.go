package offered

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/objects"
)

// define keeps a CustomResourceDefinition. One that the tenant has installed itself stays, and only has to serve the version.
func (p *pass) define(ctx context.Context, wanted *apiextensionsv1.CustomResourceDefinition) {
	key, version := client.ObjectKeyFromObject(wanted), wanted.Spec.Versions[0].Name
	stored, err := objects.Find(ctx, &apiextensionsv1.CustomResourceDefinition{}, key, p.Live)
	switch {
	case err != nil:
	case stored == nil:
		if stored, err = create(ctx, p, wanted); err == nil { // objects of the kind may follow at once
			_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 10*time.Second, false, func(ctx context.Context) (bool, error) {
				return p.Live.Get(ctx, key, stored) == nil && apihelpers.IsCRDConditionTrue(stored, apiextensionsv1.Established), nil
			})
		}
	case Is(stored):
		err = objects.Update(ctx, p.Tenant, stored, func() {
			for _, former := range stored.Spec.Versions { // the tenant may have objects that are stored in it
				if former.Name != version && slices.Contains(stored.Status.StoredVersions, former.Name) {
					former.Served, former.Storage = false, false
					wanted.Spec.Versions = append(wanted.Spec.Versions, former)
				}
			}
			stored.Annotations, stored.Spec = labels.Merge(stored.Annotations, wanted.Annotations), wanted.Spec
		})
	}
	switch {
	case err != nil:
		p.record(wanted, err)
	case !apihelpers.HasServedCRDVersion(stored, version):
		p.problems = append(p.problems, fmt.Sprintf("CustomResourceDefinition %s: the tenant has its own, which does not serve %s; upgrade that", key.Name, version))
	case !apihelpers.IsCRDConditionTrue(stored, apiextensionsv1.Established):
		p.problems = append(p.problems, fmt.Sprintf("CustomResourceDefinition %s: the tenant's API has not established it; see its conditions there", key.Name))
	}
}
