package translate

import (
	"slices"
	"strings"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// routeController is the name under which the syncer writes a route's status.
const routeController = domain + "super-cluster"

// ShowRouteStatus gives a tenant's route what each offered Gateway says of its copy, or the reason why it has no copy.
// It leaves what the tenant's own controllers have written.
func (c Config) ShowRouteStatus(route, copied *gatewayv1.HTTPRoute, refusal error) {
	before := route.Status.DeepCopy().Parents
	parents := slices.DeleteFunc(route.Status.Parents, func(p gatewayv1.RouteParentStatus) bool { return p.ControllerName == routeController })
	for _, ref := range route.Spec.ParentRefs {
		parent, isOffered := c.parent(route.Namespace, ref)
		if !isOffered {
			continue
		}
		shown := gatewayv1.RouteParentStatus{ParentRef: ref, ControllerName: routeController}
		if refusal != nil {
			if i := slices.IndexFunc(before, func(p gatewayv1.RouteParentStatus) bool {
				return p.ControllerName == routeController && apiequality.Semantic.DeepEqual(p.ParentRef, ref)
			}); i >= 0 {
				shown.Conditions = slices.DeleteFunc(before[i].Conditions, func(c metav1.Condition) bool { return c.Reason != RefusedReason })
			}
			message := c.inRoutesWords(refusal.Error(), route)
			meta.SetStatusCondition(&shown.Conditions, metav1.Condition{
				Type: string(gatewayv1.RouteConditionAccepted), Status: metav1.ConditionFalse, Reason: RefusedReason,
				Message: strings.ToValidUTF8(message[:min(len(message), 4*kibibyte)], ""), ObservedGeneration: route.Generation,
			})
		} else if i := slices.IndexFunc(copied.Status.Parents, func(p gatewayv1.RouteParentStatus) bool { return sameParent(p.ParentRef, parent) }); i >= 0 {
			for _, condition := range copied.Status.Parents[i].Conditions {
				condition.Message, condition.ObservedGeneration = c.inRoutesWords(condition.Message, route), ObservedGeneration(route, copied, condition.ObservedGeneration)
				shown.Conditions = append(shown.Conditions, condition)
			}
		}
		if len(shown.Conditions) > 0 {
			parents = append(parents, shown)
		}
	}
	if len(parents) > 0 || len(before) > 0 {
		route.Status.Parents = append([]gatewayv1.RouteParentStatus{}, parents...) // the field may be empty, and not null
	}
}

func sameParent(a, b gatewayv1.ParentReference) bool {
	return a.Name == b.Name && ptr.Equal(a.Namespace, b.Namespace) && ptr.Equal(a.SectionName, b.SectionName) && ptr.Equal(a.Port, b.Port)
}
