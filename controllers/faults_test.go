package controllers_test

import (
	"context"
	"errors"
	"strings"
	"sync"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// crashing, in a tenant's name, makes each of the manager's writes to its host namespace the last of its pass. So is the
// creation of an object beside its Cluster.
const crashing = "crashing"

var errCrashed = errors.New("the manager crashed")

// faultyClient counts the writes to host namespaces, and loses the answers for tenants that are crashing.
type faultyClient struct {
	client.Client
	mu     sync.Mutex
	counts map[string]int
}

func (c *faultyClient) count(tenantID string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts[tenantID]
}

func (c *faultyClient) wrote(object client.Object, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	id := object.GetLabels()[infrav1.TenantLabel]
	c.counts[id]++
	if err == nil && id != "" && strings.Contains(object.GetNamespace()+object.GetName(), crashing) {
		return errCrashed
	}
	return err
}

func (c *faultyClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	err := c.wrote(object, c.Client.Create(ctx, object, options...))
	if err == nil && strings.Contains(object.GetLabels()[clusterv1.ClusterNameLabel], crashing) {
		return errCrashed
	}
	return err
}

func (c *faultyClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	return c.wrote(object, c.Client.Update(ctx, object, options...))
}

func (c *faultyClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.wrote(object, c.Client.Patch(ctx, object, patch, options...))
}

func (c *faultyClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return c.wrote(object, c.Client.Delete(ctx, object, options...))
}
