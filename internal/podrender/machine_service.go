package podrender

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

// service returns the Service that is the machine's address. It spans both pods: a named port leads only to the pod that
// declares it.
func (r *renderer) service() *corev1.Service {
	port := func(name string, number int32) corev1.ServicePort {
		return corev1.ServicePort{Name: name, Port: number, TargetPort: intstr.FromString(name), Protocol: corev1.ProtocolTCP}
	}
	var ports []corev1.ServicePort
	if r.localEtcd() {
		ports = append(ports, port(names.EtcdPortName, names.EtcdClientPort), port(names.EtcdPeerPortName, names.EtcdPeerPort))
	}
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: r.objectMeta(r.host, nil),
		Spec: corev1.ServiceSpec{
			Type:           corev1.ServiceTypeClusterIP,
			IPFamilyPolicy: ptr.To(corev1.IPFamilyPolicyPreferDualStack),
			// etcd's members must reach each other before any of them is ready.
			PublishNotReadyAddresses: true,
			Selector:                 map[string]string{infrav1.MachineLabel: r.host},
			Ports:                    append(ports, port(names.APIServerPortName, r.apiServerPort), port(names.AgentPortName, names.AgentPort)),
		},
	}
}

// DefaultVolumeSize is that of etcd's volume.
const DefaultVolumeSize = "8Gi"

func (r *renderer) volume() *corev1.PersistentVolumeClaim {
	if !r.localEtcd() {
		return nil
	}
	storage := r.in.Settings.Storage
	claim := &corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"},
		ObjectMeta: r.objectMeta(r.host, nil),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: ptr.Deref(storage.Size, resource.MustParse(DefaultVolumeSize))},
			},
		},
	}
	if storage.ClassName != "" {
		claim.Spec.StorageClassName = &storage.ClassName
	}
	return claim
}
