package podrender

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// sizing is a container's part of a NestedMachine's resources, and its default requests.
type sizing struct {
	field       string
	settings    infrav1.Resources
	cpu, memory string
}

func (r *renderer) sizings() map[string]sizing {
	const field = "NestedMachine.spec.resources."
	all := r.in.Settings.Resources
	return map[string]sizing{
		names.Etcd:              {field + "etcd", all.Etcd, "15m", "64Mi"},
		names.APIServer:         {field + "apiServer", all.APIServer, "35m", "256Mi"},
		names.ControllerManager: {field + "controllerManager", all.ControllerManager, "10m", "64Mi"},
		names.Scheduler:         {field + "scheduler", all.Scheduler, "5m", "32Mi"},
		names.Agent:             {field + "agent", all.Agent, "5m", "32Mi"},
		names.Konnectivity:      {konnectivityField + ".serverResources", r.in.NestedCluster.Spec.Workers.External.Konnectivity.ServerResources, "10m", "32Mi"},
		names.Syncer:            {"spec.workers.virtual.syncerResources", r.in.NestedCluster.Spec.Workers.Virtual.SyncerResources, "10m", "48Mi"},
	}
}

// syncerMemoryLimit is the syncer's default, unless it requests more. A tenant decides how large its syncer grows, since
// that caches the tenant's Secrets and ConfigMaps.
const syncerMemoryLimit = "2Gi"

// placeholder is a static pod's request. It gives a JSON patch something to replace, and nobody would ask for it.
const placeholder = "1n"

func placeholderResources() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(placeholder),
		corev1.ResourceMemory: resource.MustParse(placeholder),
	}}
}

// resources lays the NestedMachine's settings over the patches', and fills in the defaults.
func (r *renderer) resources(container, patchField string, patched corev1.ResourceRequirements) corev1.ResourceRequirements {
	return r.sized(r.sizings()[container], container, patchField, patched)
}

func (r *renderer) sized(s sizing, container, patchField string, patched corev1.ResourceRequirements) corev1.ResourceRequirements {
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	maps.Copy(requests, patched.Requests)
	maps.DeleteFunc(requests, func(_ corev1.ResourceName, q resource.Quantity) bool { return q.String() == placeholder })
	maps.Copy(requests, s.settings.Requests)
	maps.Copy(limits, patched.Limits)
	maps.Copy(limits, s.settings.Limits)

	given := resourceNames(requests, limits)
	for _, name := range given {
		field := item(patchField+".resources", string(name))
		if slices.Contains(resourceNames(s.settings.Requests, s.settings.Limits), name) {
			field = item(s.field, string(name))
		}
		request := requests[name]
		switch limit, limited := limits[name]; {
		case name != corev1.ResourceCPU && name != corev1.ResourceMemory && name != corev1.ResourceEphemeralStorage:
			r.refuse(field, "would claim a resource of the super cluster's node; use only cpu, memory and ephemeral-storage")
		case request.Sign() < 0 || limit.Sign() < 0:
			r.refuse(field, "is negative; give a positive quantity")
		case limited && request.Cmp(limit) > 0:
			r.refuse(field, "the request %s is above the limit %s; lower the request or raise the limit", &request, &limit)
		}
	}
	for name, quantity := range map[corev1.ResourceName]string{corev1.ResourceCPU: s.cpu, corev1.ResourceMemory: s.memory} {
		if !slices.Contains(given, name) {
			requests[name] = resource.MustParse(quantity)
		}
	}
	if _, limited := limits[corev1.ResourceMemory]; container == names.Syncer && !limited {
		limits[corev1.ResourceMemory] = slices.MaxFunc([]resource.Quantity{resource.MustParse(syncerMemoryLimit), requests[corev1.ResourceMemory]},
			func(a, b resource.Quantity) int { return a.Cmp(b) })
	}
	if len(limits) == 0 {
		limits = nil
	}
	return corev1.ResourceRequirements{Requests: requests, Limits: limits}
}

func resourceNames(requests, limits corev1.ResourceList) []corev1.ResourceName {
	all := slices.AppendSeq(slices.Collect(maps.Keys(requests)), maps.Keys(limits))
	slices.Sort(all)
	return slices.Compact(all)
}
