//go:build slow

package stories

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
	"github.com/capn-provider/capn/e2e/story"
)

// cloudProvider is the controller of an infrastructure provider whose machines are the sandbox's workers. It is as strict as
// the real ones. A machine needs a CloudCluster with the name in its Cluster's infrastructureRef, both to be made and to be
// deleted. A CloudCluster needs an endpoint, and an owner that exists.
type cloudProvider struct {
	*story.Tenant
	cache *tools.Cache

	mu sync.Mutex
	// instances holds each machine's worker, and networks each CloudCluster's region. One that stays has leaked.
	instances map[string]*sandbox.Worker
	networks  map[string]string
	// waiting says why the last pass over each object did not finish.
	waiting map[string]error
}

func startCloudProvider(t *testing.T, tenant *story.Tenant) *cloudProvider {
	p := &cloudProvider{Tenant: tenant, cache: story.Tools(t), instances: map[string]*sandbox.Worker{}, networks: map[string]string{}, waiting: map[string]error{}}
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			p.each(ctx, "CloudCluster", p.reconcileCluster)
			p.each(ctx, "CloudMachine", p.reconcileMachine)
		}, time.Second)
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the provider waits for ", p.String())
			tenant.DeleteNamespace(t) // that needs this controller
		}
		stop()
		running.Wait()
	})
	return p
}

func (p *cloudProvider) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Sprint(p.waiting)
}

func cloudObject(kind string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "infrastructure.cluster.x-k8s.io/v1", "kind": kind}}
}

func (p *cloudProvider) each(ctx context.Context, kind string, reconcile func(context.Context, *unstructured.Unstructured) error) {
	list := &unstructured.UnstructuredList{Object: cloudObject(kind + "List").Object}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting[kind] = p.List(ctx, list, client.InNamespace(p.Namespace))
	for _, object := range list.Items {
		p.waiting[object.GetName()] = reconcile(ctx, &object)
	}
}

func (p *cloudProvider) patch(ctx context.Context, object *unstructured.Unstructured, text string) error {
	return p.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(text)))
}

func (p *cloudProvider) markProvisioned(ctx context.Context, object *unstructured.Unstructured) error {
	return p.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status": {"initialization": {"provisioned": true}}}`)))
}

const holdFinalizer, dropFinalizer = `{"metadata": {"finalizers": ["example.com/cloud"]}}`, `{"metadata": {"finalizers": null}}`

func (p *cloudProvider) reconcileCluster(ctx context.Context, object *unstructured.Unstructured) error {
	cluster, err := util.GetOwnerCluster(ctx, p.Client, metav1.ObjectMeta{Namespace: object.GetNamespace(), OwnerReferences: object.GetOwnerReferences()})
	host, _, _ := unstructured.NestedString(object.Object, "spec", "controlPlaneEndpoint", "host")
	port, _, _ := unstructured.NestedInt64(object.Object, "spec", "controlPlaneEndpoint", "port")
	switch {
	case cluster == nil:
		return errors.Join(errors.New("an owner"), err)
	case object.GetDeletionTimestamp() != nil && len(p.instances) > 0:
		return errors.New("the machines to be deleted")
	case object.GetDeletionTimestamp() != nil:
		delete(p.networks, object.GetName())
		return p.patch(ctx, object, dropFinalizer)
	case host != cluster.Spec.ControlPlaneEndpoint.Host || port != int64(cluster.Spec.ControlPlaneEndpoint.Port) || host == "":
		return errors.New("the Cluster's endpoint")
	case p.networks[object.GetName()] != "":
		return nil
	}
	if err := errors.Join(p.patch(ctx, object, holdFinalizer), p.markProvisioned(ctx, object)); err != nil {
		return err
	}
	p.networks[object.GetName()], _, _ = unstructured.NestedString(object.Object, "spec", "region")
	return nil
}

func (p *cloudProvider) reconcileMachine(ctx context.Context, object *unstructured.Unstructured) error {
	machine, err := util.GetOwnerMachine(ctx, p.Client, metav1.ObjectMeta{Namespace: object.GetNamespace(), OwnerReferences: object.GetOwnerReferences()})
	if machine == nil {
		return errors.Join(errors.New("an owner"), err)
	}
	cluster, err := util.GetClusterFromMetadata(ctx, p.Client, machine.ObjectMeta)
	if err != nil {
		return err
	}
	name, own := object.GetName(), cloudObject("CloudCluster")
	if err := p.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Spec.InfrastructureRef.Name}, own); err != nil {
		return err
	}
	switch worker := p.instances[name]; {
	case object.GetDeletionTimestamp() != nil && worker != nil:
		delete(p.instances, name)
		return worker.Remove(ctx)
	case object.GetDeletionTimestamp() != nil:
		return p.patch(ctx, object, dropFinalizer)
	case worker != nil:
		return nil
	case p.networks[own.GetName()] == "" || own.GetDeletionTimestamp() != nil || machine.Spec.Bootstrap.DataSecretName == nil:
		return errors.New("a ready CloudCluster, and bootstrap data")
	}
	if err := p.patch(ctx, object, holdFinalizer); err != nil {
		return err
	}
	worker, err := p.Sandbox.BootWorker(ctx, p.cache, tools.Current)
	if err != nil {
		return err
	}
	if err := runCloudInit(ctx, p.Tenant, worker, *machine.Spec.Bootstrap.DataSecretName); err != nil {
		return errors.Join(err, worker.Remove(ctx))
	}
	p.instances[name] = worker
	return errors.Join(p.patch(ctx, object, `{"spec": {"providerID": "cloud://`+worker.Name+`"}}`), p.markProvisioned(ctx, object))
}

// resources returns the workers that run, and how many networks exist.
func (p *cloudProvider) resources() (workers []*sandbox.Worker, networks int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.instances)), len(p.networks)
}
