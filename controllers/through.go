package controllers

import (
	"context"

	"k8s.io/client-go/kubernetes"

	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

// inTenant calls use with each API server that serves, until it succeeds.
func (s *tenantScope) inTenant(ctx context.Context, use func(context.Context, kubernetes.Interface) error) error {
	machines, err := s.host().Machines(ctx, s.super.Client)
	if err != nil {
		return err
	}
	return s.throughAPI(ctx, machines, use)
}

func (s *tenantScope) throughAPI(ctx context.Context, machines []*host.Machine, use func(context.Context, kubernetes.Interface) error) error {
	return s.throughMember(ctx, serving(machines), names.APIServer, func(via *host.Machine) error { return s.super.Dial.API(ctx, via, use) })
}

// throughMember calls try with each joined machine whose container is ready, until it succeeds.
func (s *tenantScope) throughMember(ctx context.Context, machines []*host.Machine, container string, try func(*host.Machine) error) error {
	failure := errNoMember
	for _, m := range machines {
		pods, err := m.Pods(ctx, s.super.Client)
		if err != nil {
			return err
		}
		if !m.Joined || !host.ContainerStatus(pods.API, container).Ready || !pods.API.DeletionTimestamp.IsZero() {
			continue
		}
		if lost, err := m.NodeLost(ctx, pods.API); err != nil {
			return err
		} else if lost {
			continue
		}
		if failure = try(m); failure == nil {
			break
		}
	}
	return failure
}
