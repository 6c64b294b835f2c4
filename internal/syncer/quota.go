package syncer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

const (
	// quotaConfigMap, in the tenant's kube-public, shows the limits and their use.
	quotaConfigMap = "capn-quota"
	// quotaInterval is how often it is compared with the caches. A watch would cause a write for each pod of a burst.
	quotaInterval = 10 * time.Second
)

// addQuota shows a tenant its quota, its budget of bytes, and how much of each it uses.
func (s *syncer) addQuota(context.Context) error {
	// No workload must wait for a right to read the quota, which the role in a remote super cluster may still lack.
	apart, err := s.withOwnCaches()
	if err != nil {
		return err
	}
	return s.run("quota", 1, func(ctx context.Context, key client.ObjectKey) error {
		if !closed(s.ledger.complete) {
			return requeueAfter(time.Second)
		}
		quota, err := objects.Find(ctx, &corev1.ResourceQuota{}, client.ObjectKey{Namespace: s.Namespace, Name: "default"}, apart.super)
		if err != nil {
			return err
		}
		shown := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		if _, err := controllerutil.CreateOrUpdate(ctx, s.tenant, shown, func() error {
			shown.Data = map[string]string{"quota": s.describeQuota(ptr.Deref(quota, corev1.ResourceQuota{}))}
			return nil
		}); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		return requeueAfter(quotaInterval)
	}, atStart(client.ObjectKey{Namespace: metav1.NamespacePublic, Name: quotaConfigMap}))
}

// describeQuota returns YAML with a line for each limit. A ConfigMap's own keys cannot have the slash of count/pods.
func (s *syncer) describeQuota(quota corev1.ResourceQuota) string {
	var lines []string
	add := func(name, used, hard string) {
		lines = append(lines, fmt.Sprintf("%s: {used: %s, hard: %s}\n", name, used, hard))
	}
	for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
		used, hard := quota.Status.Used[name], quota.Spec.Hard[name]
		add(string(name), used.String(), hard.String())
	}
	add("storedBytes", translate.Bytes(s.ledger.used()), translate.Bytes(s.ledger.limit))
	return strings.Join(lines, "")
}
