package syncer

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

const byConfigMap = "configMap"

// configMapsOf names the ConfigMaps that a pod reads, once it has a node.
func configMapsOf(pod *corev1.Pod) []string {
	if pod.Spec.NodeName == "" {
		return nil
	}
	configMaps, _ := translate.Uses(pod)
	// A volume can have such a name, and the ConfigMap of variables would then be taken for an orphan.
	return slices.DeleteFunc(configMaps, func(name string) bool { return name == translate.ServiceVariables || name == translate.APIVariables })
}

// addConfigMaps copies the ConfigMaps that a pod on a worker uses.
func (s *syncer) addConfigMaps(ctx context.Context) error {
	m := mirror[*corev1.ConfigMap]{syncer: s, kind: &corev1.ConfigMap{}, down: func(ctx context.Context, copied, original *corev1.ConfigMap) error {
		copied.Data, copied.BinaryData = original.Data, original.BinaryData
		return s.usedByPod(ctx, byConfigMap, original)
	}}
	s.configMaps = m.sync
	return firstError(
		index(ctx, s.tenant, &corev1.Pod{}, byConfigMap, configMapsOf),
		m.start("configmaps", m.sync, on(s.tenant, &corev1.Pod{}, inSameNamespace(configMapsOf))))
}

func index[T client.Object](ctx context.Context, where side, kind T, name string, values func(T) []string) error {
	return where.cache.IndexField(ctx, kind, name, func(o client.Object) []string { return values(o.(T)) })
}

// inSameNamespace turns a function that names what an object refers to into one that returns keys in the object's
// namespace.
func inSameNamespace[T client.Object](names func(T) []string) func(context.Context, T) []client.ObjectKey {
	return func(_ context.Context, user T) (keys []client.ObjectKey) {
		for _, name := range names(user) {
			keys = append(keys, client.ObjectKey{Namespace: user.GetNamespace(), Name: name})
		}
		return keys
	}
}

// usedByPod checks that the index has a pod on a worker that uses the object, and returns errUnwanted if it has none.
func (s *syncer) usedByPod(ctx context.Context, index string, used client.Object) error {
	// Every pod of a namespace uses kube-root-ca.crt, and the first nearly always settles the matter.
	for _, limit := range []client.Limit{1, 0} {
		var pods corev1.PodList
		if err := s.tenant.List(ctx, &pods, client.InNamespace(used.GetNamespace()), client.MatchingFields{index: used.GetName()}, limit, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		if found, err := s.anyOnWorker(ctx, pods.Items); found || err != nil {
			return err
		}
	}
	return errUnwanted
}
