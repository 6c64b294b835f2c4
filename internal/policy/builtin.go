package policy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psa "k8s.io/pod-security-admission/api"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// The shipped PriorityClasses of tenants' pods, from config/workloads.
const (
	ControlPlanePriorityClass = "capn-control-plane"
	WorkloadPriorityClass     = "capn-workload"
)

// hostQuota has room for seven machines of a large control plane, and for the pods of a hundred virtual workers.
var hostQuota = quantities(map[corev1.ResourceName]string{
	"pods": "128", "services": "128", "persistentvolumeclaims": "16",
	"requests.cpu": "32", "requests.memory": "96Gi", "requests.storage": "512Gi", "requests.ephemeral-storage": "32Gi",
})

// workloadQuota is above what an ordinary team uses. The syncer keeps a Secret with the tokens of each pod.
var workloadQuota = quantities(map[corev1.ResourceName]string{
	"pods": "500", "count/pods": "1500", "configmaps": "1000", "secrets": "2500", "persistentvolumeclaims": "100",
	"services": "200", "services.nodeports": "10", "services.loadbalancers": "2",
	"count/endpointslices.discovery.k8s.io": "1000", "count/ingresses.networking.k8s.io": "200",
	"count/networkpolicies.networking.k8s.io": "500", "count/poddisruptionbudgets.policy": "200",
	"count/httproutes.gateway.networking.k8s.io": "200",
	"requests.cpu": "64", "requests.memory": "256Gi", "requests.storage": "1Ti", "requests.ephemeral-storage": "512Gi",
})

var workloadResources = infrav1.Resources{
	Requests: quantities(map[corev1.ResourceName]string{"cpu": "5m", "memory": "16Mi", "ephemeral-storage": "1Mi"}),
	Limits:   quantities(map[corev1.ResourceName]string{"memory": "4Gi", "ephemeral-storage": "16Gi"}),
}

// cloudResolvers are those of AWS, Azure and Google Cloud. The last is also a metadata server, which egressTo must not open.
var cloudResolvers = []string{"169.254.169.253/32", "168.63.129.16/32", "169.254.169.254/32"}

// BuiltIn returns the policy of the tenants that no NestedPolicy selects. The mirror may be empty.
func BuiltIn(imageMirror string) Policy {
	return New(infrav1.BuiltInPolicy, infrav1.PolicyRules{}, imageMirror)
}

// New returns a copy of the rules in which everything that they leave out has its built-in value.
func New(name string, rules infrav1.PolicyRules, imageMirror string) Policy {
	p := Policy{Name: name, PolicyRules: *rules.DeepCopy()}
	kubernetesImages := []string{"registry.k8s.io"}
	if imageMirror != "" {
		kubernetesImages = append(kubernetesImages, imageMirror)
	}
	fillList(&p.ImageRepositories, kubernetesImages...)
	fillList(&p.StorageClasses, All)
	fillList(&p.TolerableTaints, All)
	fill(&p.Placement.PriorityClassName, ControlPlanePriorityClass)
	fillList(&p.Endpoints.Types, infrav1.EndpointNodePort, infrav1.EndpointLoadBalancer, infrav1.EndpointTLSRoute, infrav1.EndpointIngress)
	p.HostNamespace.Quota = over(hostQuota, p.HostNamespace.Quota)
	fill(&p.MaxTenants, new(int32(100)))
	fill(&p.SuperClusters.ManagementCluster, new(true))
	fillList(&p.SuperClusters.Selectors, metav1.LabelSelector{})

	w := &p.Workloads
	fill(&w.PodSecurity, string(psa.LevelBaseline))
	w.Quota = over(workloadQuota, w.Quota)
	w.DefaultResources = withDefaultResources(w.DefaultResources)
	fill(&w.Placement.PriorityClassName, WorkloadPriorityClass)
	fillList(&w.SharedImages, kubernetesImages...)
	// Pods that may call the whole Internet gain no way out by asking a resolver.
	if slices.ContainsFunc(w.EgressTo, func(peer networkingv1.NetworkPolicyPeer) bool {
		return peer.IPBlock != nil && peer.IPBlock.CIDR == "0.0.0.0/0"
	}) {
		fillList(&w.DNSServers, cloudResolvers...)
	}
	fill(&w.KeepDeletedVolumes, &metav1.Duration{Duration: 24 * time.Hour})
	fill(&w.DrainPatience, &metav1.Duration{Duration: time.Hour})
	fill(&w.Syncer.StoredBytes, new(resource.MustParse("64Mi")))
	fill(&w.Syncer.RequestsPerSecond, 100)
	return p
}

// withDefaultResources adds the built-in request and limit of each resource for which given has neither. A limit without
// a request is also the request, as in a LimitRange.
func withDefaultResources(given infrav1.Resources) infrav1.Resources {
	all := infrav1.Resources{Requests: over(given.Limits, given.Requests), Limits: over(nil, given.Limits)}
	for name, request := range workloadResources.Requests {
		if _, named := all.Requests[name]; named {
			continue
		}
		all.Requests[name] = request
		if limit, has := workloadResources.Limits[name]; has {
			all.Limits[name] = limit
		}
	}
	return all
}

func fill[T comparable](field *T, builtIn T) { *field = cmp.Or(*field, builtIn) }

// fillList sets a list that was left out. An empty one stays empty.
func fillList[T any](list *[]T, builtIn ...T) {
	if *list == nil {
		*list = builtIn
	}
}

// over returns a new list that has the quantities of both, and the upper's where they have the same name.
func over(lower, upper corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	maps.Copy(all, lower)
	maps.Copy(all, upper)
	return all
}

func quantities(texts map[corev1.ResourceName]string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, text := range texts {
		list[name] = resource.MustParse(text)
	}
	return list
}
