package host

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// Its Go type comes only with the whole of Cilium.
var ciliumPolicyKind = schema.GroupVersionKind{Group: "cilium.io", Version: "v2", Kind: "CiliumNetworkPolicy"}

// ensureCiliumPolicy lets the provider's own pods reach API servers that run on the super cluster's nodes. Cilium matches no
// node by an ipBlock, so no NetworkPolicy can allow them without allowing every address.
func (t Tenant) ensureCiliumPolicy(ctx context.Context, platform Platform) error {
	if !platform.Cilium {
		return nil
	}
	_, numbers, err := t.superAPIServers(ctx)
	if err != nil || len(numbers) == 0 {
		return err
	}
	type object = map[string]any
	var ports []any
	for _, number := range numbers {
		ports = append(ports, object{"port": fmt.Sprint(number), "protocol": "TCP"})
	}
	rules, meta := &unstructured.Unstructured{}, t.meta("super-api")
	rules.SetGroupVersionKind(ciliumPolicyKind)
	rules.SetNamespace(meta.Namespace)
	rules.SetName(meta.Name)
	rules.SetLabels(meta.Labels)
	return t.ensure(ctx, rules, func() {
		rules.Object["spec"] = object{
			"endpointSelector": object{"matchExpressions": []any{
				object{"key": infrav1.PodLabel, "operator": "In", "values": []any{names.ControllersPod, names.WorkerPod, names.Syncer}},
			}},
			"egress": []any{object{"toEntities": []any{"kube-apiserver"}, "toPorts": []any{object{"ports": ports}}}},
		}
	})
}
