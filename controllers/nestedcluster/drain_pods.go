package nestedcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/controllers/internal/requeue"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/objects"
)

// tenantNamespace is a host or workload namespace of a tenant that this manager runs.
type tenantNamespace struct {
	host.Tenant
	workloads bool
	patience  time.Duration
}

// markOverduePods labels the pods on a cordoned node whose tenants' patience has run out, and returns when to look again.
func (f *cordonFollower) markOverduePods(ctx context.Context, node string, since time.Time) (time.Time, error) {
	now, pause := f.Clock.Now(), requeue.Idle
	err := f.eachPod(ctx, client.MatchingFields{"spec.nodeName": node}, func(in *tenantNamespace, pod *corev1.Pod) error {
		pause = min(pause, podPeriod)
		if left := since.Add(in.patience).Sub(now); left > 0 {
			pause = min(pause, left)
			return in.ClearDrainOverdue(ctx, pod)
		}
		if err := in.MarkDrainOverdue(ctx, pod); err != nil || !in.workloads { // a control plane ends within minutes
			return err
		}
		return in.ShortenDeletion(ctx, pod, in.patience)
	})
	return now.Add(pause), err
}

// clearStrays takes the label off the pods whose nodes are no longer cordoned.
func (f *cordonFollower) clearStrays(ctx context.Context) error {
	return f.eachPod(ctx, client.HasLabels{infrav1.DrainOverdueLabel}, func(in *tenantNamespace, pod *corev1.Pod) error {
		if _, cordoned := f.cordons[pod.Spec.NodeName]; cordoned {
			return nil
		}
		return in.ClearDrainOverdue(ctx, pod)
	})
}

// eachPod calls use for each selected pod of this manager's tenants.
func (f *cordonFollower) eachPod(ctx context.Context, selection client.ListOption, use func(*tenantNamespace, *corev1.Pod) error) error {
	var pods corev1.PodList
	if err := f.super.APIReader.List(ctx, &pods, selection); err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	var errs []error
	namespaces := map[string]*tenantNamespace{}
	for _, pod := range pods.Items {
		in, known := namespaces[pod.Namespace]
		if !known {
			var err error
			in, err = f.findTenantNamespace(ctx, pod.Namespace)
			namespaces[pod.Namespace], errs = in, append(errs, err)
		}
		if in != nil {
			errs = append(errs, use(in, &pod))
		}
	}
	return errors.Join(errs...)
}

// findTenantNamespace returns nil for a namespace that is no tenant's, or whose tenant another management cluster runs.
func (f *cordonFollower) findTenantNamespace(ctx context.Context, name string) (*tenantNamespace, error) {
	namespace, err := objects.Find(ctx, &corev1.Namespace{}, client.ObjectKey{Name: name}, f.super.Client)
	if namespace == nil || namespace.Labels[infrav1.TenantLabel] == "" {
		return nil, err
	}
	var ofTenant corev1.NamespaceList
	if err := f.super.Client.List(ctx, &ofTenant, client.MatchingLabels{infrav1.TenantLabel: namespace.Labels[infrav1.TenantLabel]}); err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	if slices.ContainsFunc(ofTenant.Items, func(hostNamespace corev1.Namespace) bool {
		manager := hostNamespace.Annotations[infrav1.ManagerAnnotation]
		return (hostNamespace.Name == name || names.WorkloadNamespace(hostNamespace.Name) == name) && manager != "" && manager != f.Local.ID
	}) {
		return nil, nil
	}
	team, _, _ := strings.Cut(namespace.Annotations[infrav1.OwnerAnnotation], "/")
	if team == "" {
		return nil, nil
	}
	rules, err := f.PolicyOf(ctx, team)
	if err != nil {
		return nil, err
	}
	return &tenantNamespace{
		Tenant:    host.Tenant{Client: f.super.Client, APIReader: f.super.APIReader, Namespace: name},
		workloads: namespace.Labels[infrav1.WorkloadsLabel] != "", patience: rules.Workloads.DrainPatience.Duration,
	}, nil
}
