package nestedmachine

import (
	"cmp"
	"context"
	"path"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/report"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/controllers/internal/scope"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/host/health"
	"github.com/capn-provider/capn/internal/names"
)

// diagnose fills in a control plane machine's status from its pods, and returns the outcome to report. It decides
// readiness: it returns nil only if the volume is sound, both pods are ready and the Node is registered. A fault of the
// pods explains more than the wait that it causes, so it takes that wait's place.
func diagnose(ctx context.Context, s *scope.Machine, outcome error) error {
	pods, err := s.Replica.Pods(ctx, s.Super.Client)
	if err == nil {
		err = setStatus(ctx, s, pods)
	}
	waiting := health.AsFinding(outcome)
	if err != nil || (outcome != nil && (waiting == nil || waiting.Fault)) {
		return requeue.Gravest(outcome, err)
	}
	finding, err := health.Replica(ctx, s.Replica, pods)
	switch blocked := blockedControllers(s.NestedCluster); {
	case err != nil:
		return err
	case blocked != "" && host.PodReady(pods.API) && (finding == nil || finding.Log != "" || !finding.Fault):
		// Not False: a MachineHealthCheck would give up sound members for machines that cannot join.
		return health.Fault(infrav1.ControllersBlockedReason, "%s", blocked).AsUnknown().After(requeue.ForUser)
	case finding != nil && finding.Fault && s.Replica.NodeRegistered && host.ServesDespiteSidecars(pods.API) && !host.PodReady(pods.API):
		// Not False, for the same reason: the machine serves, and its replacement would have the same sidecar.
		return finding.AsUnknown()
	case finding == nil && outcome == nil && !s.Replica.NodeRegistered: // the api pod has turned ready during this pass
		return health.Waiting(infrav1.StartingReason, "Waiting to register the Node").After(requeue.Prompt)
	case finding == nil || (waiting != nil && !finding.Fault):
		return outcome
	case waiting != nil:
		finding.Recheck = requeue.ForStartup
	}
	return finding
}

// blockedControllers returns the message of WritesAdmitted while admission keeps the tenant's controllers from leading.
func blockedControllers(nested *infrav1.NestedCluster) string {
	if conditions.GetReason(nested, infrav1.WritesAdmittedCondition) != infrav1.ControllersBlockedReason {
		return ""
	}
	return conditions.GetMessage(nested, infrav1.WritesAdmittedCondition)
}

// setStatus copies to the NestedMachine what is known of its replica. The providerID tells Cluster API that the Node exists.
func setStatus(ctx context.Context, s *scope.Machine, pods host.Pods) error {
	r, status := s.Replica, &s.NestedMachine.Status
	status.HostNamespace, status.HostName, status.FailureDomain = r.Namespace, r.Name(), s.Machine.Spec.FailureDomain
	status.SuperNode, status.CertificatesExpireAt = "", metav1.NewTime(r.ExpiresAt.Local())
	if pods.API != nil {
		status.SuperNode = pods.API.Spec.NodeName
	}
	if pods.Controllers != nil {
		status.AgentVersion = imageVersion(host.Container(pods.Controllers, names.Agent).Image)
	}
	setSettingsCondition(s.NestedMachine, r.Rendered.Warnings)
	if !r.NodeRegistered {
		return nil
	}

	s.NestedMachine.Spec.ProviderID = r.Rendered.Agent.Node.ProviderID
	status.Initialization.Provisioned = new(true)
	service, err := r.FindService(ctx)
	if service != nil {
		status.Addresses = addressesOf(service)
	}
	return err
}

func addressesOf(service *corev1.Service) []clusterv1.MachineAddress {
	addresses := []clusterv1.MachineAddress{{Type: clusterv1.MachineInternalDNS, Address: names.ServiceDNS(service.Name, service.Namespace)}}
	for _, ip := range service.Spec.ClusterIPs {
		addresses = append(addresses, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: ip})
	}
	return addresses
}

// imageVersion returns the image's tag, or its digest if it has no tag.
func imageVersion(image string) string {
	name, digest, _ := strings.Cut(path.Base(image), "@")
	_, tag, _ := strings.Cut(name, ":")
	return cmp.Or(tag, digest, "latest")
}

// setSettingsCondition lists in the condition SettingsHonoured the kubeadm settings that were left out.
func setSettingsCondition(nested *infrav1.NestedMachine, warnings []string) {
	condition := metav1.Condition{Type: infrav1.SettingsHonouredCondition, Status: metav1.ConditionTrue, Reason: infrav1.AllHonouredReason}
	if len(warnings) > 0 {
		condition.Status, condition.Reason = metav1.ConditionFalse, infrav1.SettingsLeftOutReason
		condition.Message = report.Head(strings.Join(warnings, "\n"), report.MaxMessage)
	}
	conditions.Set(nested, condition)
}

// reportReady sets the Ready condition. For a machine that is ready, it asks for a pass when the certificates are due.
func reportReady(s *scope.Machine, outcome error, renewAt time.Time) (ctrl.Result, error) {
	if ready, finding := report.Condition(infrav1.ReadyCondition, outcome); finding != nil && finding.Log != "" && report.IsNews(s.NestedMachine, ready) {
		// The event is on the NestedCluster, because remediation is about to delete the machine and its logs.
		title := "Last lines from machine " + scope.MachineName(s.NestedMachine) + ":\n"
		s.Recorder.Eventf(s.NestedCluster, s.NestedMachine, corev1.EventTypeWarning, infrav1.ContainerFailedReason, "Reconcile",
			"%s%s", title, report.Tail(finding.Log, report.MaxNote-len(title)))
	}
	result, err := report.Ready(s.Recorder, s.NestedMachine, outcome)
	if outcome == nil {
		result = requeue.At(renewAt, s.Clock.Now())
	}
	return result, err
}
