package podrender

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// superPlugins decide what only the super cluster's scheduler can: the tenant's sees neither real nodes nor volumes.
var superPlugins = []string{"InterPodAffinity", "PodTopologySpread", "VolumeBinding", "VolumeZone"}

func (r *renderer) virtualWorkers() bool {
	return r.in.NestedCluster.Spec.Workers.Type == infrav1.WorkersVirtual
}

// CheckServiceRanges refuses a Cluster with virtual workers that asks for other ranges than the super cluster's.
func CheckServiceRanges(cluster *clusterv1.Cluster, super []string) error {
	if wanted := cluster.Spec.ClusterNetwork.Services.CIDRBlocks; len(wanted) > 0 && !sameRanges(wanted, super) {
		return fmt.Errorf("Cluster.spec.clusterNetwork.services: with virtual workers a Service's address is the super cluster's; remove the field, or set it to %v", super)
	}
	return nil
}

func sameRanges(a, b []string) bool {
	return slices.EqualFunc(a, b, func(a, b string) bool {
		first, _ := netip.ParsePrefix(strings.TrimSpace(a))
		second, _ := netip.ParsePrefix(strings.TrimSpace(b))
		return first.Masked() == second.Masked()
	})
}

func (r *renderer) checkVirtualAPIServer(c *component) {
	const disabled = "disable-admission-plugins"
	if !r.virtualWorkers() {
		return
	}
	if !sameRanges(strings.Split(c.flags.value(rangesFlag), ","), strings.Split(r.network.services, ",")) {
		r.refuse(c.flagField(rangesFlag), "with virtual workers a Service's address is the super cluster's; remove the flag")
	}
	if slices.Contains(c.flags.list(disabled), "MutatingAdmissionWebhook") {
		r.refuse(c.flagField(disabled), "with virtual workers a webhook gives each Service its address; leave MutatingAdmissionWebhook on")
	}
}

func (r *renderer) configureVirtualScheduler(c *component) {
	const path = "/etc/kubernetes/scheduler-virtual-workers.yaml"
	if !r.virtualWorkers() {
		return
	}
	disabled := superPlugins
	if r.version.Minor >= 36 { // a virtual node declares no features, and the real one has them
		disabled = append(slices.Clip(disabled), "NodeDeclaredFeatures")
	}
	// As text, because the Go type writes out empty fields that an older scheduler refuses.
	text := fmt.Appendf(nil, `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %s}
profiles: [{plugins: {multiPoint: {disabled: [{name: %s}]}}}]
`, kubeconfigPath(schedulerStem), strings.Join(disabled, "}, {name: "))
	r.addOwnFile(path, &file{key: "scheduler.yaml", content: text, onlyFor: []string{c.name}})
	c.defaults = append(c.defaults, flag{"config", path})
}

func (r *renderer) checkVirtualScheduler(c *component, config schedulerv1.KubeSchedulerConfiguration) {
	decides := func(profile schedulerv1.KubeSchedulerProfile) bool {
		disabled := ptr.Deref(profile.Plugins, schedulerv1.Plugins{}).MultiPoint.Disabled
		return slices.ContainsFunc(superPlugins, func(name string) bool {
			return !slices.ContainsFunc(disabled, func(p schedulerv1.Plugin) bool { return p.Name == name || p.Name == "*" })
		})
	}
	if r.virtualWorkers() && (len(config.Profiles) == 0 || slices.ContainsFunc(config.Profiles, decides)) {
		r.refuse(c.flagField("config"), "with virtual workers the super cluster places pods and volumes; list %s under plugins.multiPoint.disabled in each profile",
			strings.Join(superPlugins, ", "))
	}
}

func (r *renderer) dns() *translate.DNS {
	if !r.virtualWorkers() {
		return nil
	}
	dns := &translate.DNS{Domain: dnsName(r.network.dnsDomain), Image: r.coreDNSImage()}
	// A joining machine's KubeadmConfig has no initConfiguration, and so says nothing of add-ons.
	if !r.in.Init || r.skips("addon/coredns") {
		dns.Image = ""
	}
	return dns
}
