// Package translate translates a tenant's objects into their copies in the workload namespace of the super cluster,
// and the copies' status back. It needs no client, and leaves its input alone.
package translate

import (
	"fmt"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// Where the syncer's container finds its files.
const (
	// ConfigKey is the file in agentconfig.Dir that holds a Config as JSON.
	ConfigKey = "syncer.json"
	// ServerCert and ClientCert are in agentconfig.CertDir, beside ca.crt.
	ServerCert = "syncer-server"
	ClientCert = "syncer-client"
)

// Config is what the manager tells a tenant's syncer.
type Config struct {
	TenantID string `json:"tenantID"`
	// Namespace is the workload namespace.
	Namespace     string    `json:"namespace"`
	NamespaceUID  types.UID `json:"namespaceUID"`
	HostNamespace string    `json:"hostNamespace"`
	// APIAddress is the ClusterIP at which pods reach the tenant's API.
	APIAddress string `json:"apiAddress"`
	DNS        DNS    `json:"dns"`
	Helper     Helper `json:"helper"`
	// StorageClasses are the classes that the tenant may use, as it is to see them.
	StorageClasses []storagev1.StorageClass `json:"storageClasses,omitempty"`
	Policy         infrav1.WorkloadPolicy   `json:"policy"`
}

// offered returns the key, in the super cluster, of the offered object that has this key in the tenant.
func (c Config) offered(kind infrav1.OfferKind, inTenant types.NamespacedName) (types.NamespacedName, bool) {
	for _, offer := range c.Policy.Offers {
		if offer.Kind == kind && offer.InTenant() == inTenant {
			return offer.Source(), true
		}
	}
	return types.NamespacedName{}, false
}

// DNS is a tenant's name service.
type DNS struct {
	Domain string `json:"domain"`
	// Image is the image of CoreDNS. It is empty if the tenant brings its own DNS.
	Image string `json:"image,omitempty"`
	// User is the ID that the super cluster has assigned to the workload namespace, if it has.
	User int64 `json:"user,omitempty"`
}

// Refusal says what is wrong with a tenant's object, as "field: problem; remedy". Trying again does not help.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refuse returns a Refusal.
func Refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }
