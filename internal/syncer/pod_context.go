package syncer

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

var errNoDNS = errors.New("the Service kube-system/kube-dns has no address in the super cluster yet; if this lasts, ask the operator about the quota of Services")

// podContext gathers from the caches what the translation of a pod needs.
func (s *syncer) podContext(ctx context.Context, pod *corev1.Pod, node *corev1.Node) (none translate.PodContext, _ error) {
	dns, err := objects.Find(ctx, &corev1.Service{}, s.copyKey(dnsKey), s.super)
	switch {
	case err != nil:
		return none, err
	case dns == nil:
		return none, errNoDNS
	case nodeIP(node) == "":
		return none, requeueAfter(time.Second)
	}
	if err := s.awaitServiceAddresses(ctx, pod); err != nil {
		return none, err
	}
	podContext := translate.PodContext{NodeIP: nodeIP(node), DNSAddress: dns.Spec.ClusterIP, TenantsResources: translate.TenantsResources(node)}
	if pod.Spec.Affinity != nil {
		podContext.Namespaces, err = s.namespaces(ctx)
	}
	return podContext, err
}
