package syncer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func (s *syncer) reportKey() client.ObjectKey {
	return client.ObjectKey{Namespace: s.Namespace, Name: translate.Report}
}

// editReport changes the data of the ConfigMap that the manager reads. Each job has keys of its own.
func (s *syncer) editReport(ctx context.Context, edit func(data map[string]string) error) error {
	report := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: translate.Report}}
	_, err := controllerutil.CreateOrUpdate(ctx, s.super, report, func() error {
		metav1.SetMetaDataLabel(&report.ObjectMeta, infrav1.TenantLabel, s.TenantID)
		if report.Data == nil {
			report.Data = map[string]string{}
		}
		return edit(report.Data)
	})
	return err
}

func setJSON[T any](data map[string]string, key string, value T) error {
	text, err := json.Marshal(value)
	data[key] = string(text)
	return err
}

// addNodePorts tells the manager which node ports the tenant has. A virtual Node's address is that of a Service in the host
// namespace, which only the manager may change.
func (s *syncer) addNodePorts(context.Context) error {
	withNodePort := func(_ context.Context, service *corev1.Service) []client.ObjectKey {
		if len(translate.NodePorts(service)) == 0 {
			return nil
		}
		return []client.ObjectKey{s.reportKey()}
	}
	return s.run("nodeports", 1, func(ctx context.Context, _ client.ObjectKey) error {
		var services corev1.ServiceList
		if err := s.super.List(ctx, &services, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		var ports []corev1.ServicePort
		for _, service := range services.Items {
			for _, port := range translate.NodePorts(&service) {
				ports = append(ports, corev1.ServicePort{
					Name: strings.ToLower(fmt.Sprintf("%s-%d", port.Protocol, port.NodePort)), Protocol: port.Protocol, Port: port.NodePort, TargetPort: intstr.FromInt32(port.NodePort),
				})
			}
		}
		slices.SortFunc(ports, func(a, b corev1.ServicePort) int { return strings.Compare(a.Name, b.Name) })
		return s.editReport(ctx, func(data map[string]string) error { return setJSON(data, translate.NodePortsKey, ports) })
	}, atStart(s.reportKey()), on(s.super, &corev1.Service{}, withNodePort), on(s.super, &corev1.ConfigMap{}, only[*corev1.ConfigMap](s.reportKey())))
}
