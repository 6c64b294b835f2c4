// Package offer reads what a policy offers to tenants. The super cluster's objects go in; a Set of their copies, as a tenant
// is to have them, comes out. The manager reads the Set and hands it to each syncer in a Secret, so that no syncer needs a
// right outside its workload namespace.
package offer

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// The Secret, in a workload namespace, that holds a Set, and its key. No pod can name that Secret.
const (
	Secret    = "capn.offers"
	SecretKey = "offers.json.gz"
)

// Set is what a tenant gets.
type Set struct {
	Secrets        []corev1.Secret             `json:"secrets,omitempty"`
	ConfigMaps     []corev1.ConfigMap          `json:"configMaps,omitempty"`
	Services       []Service                   `json:"services,omitempty"`
	IngressClasses []networkingv1.IngressClass `json:"ingressClasses,omitempty"`
	Gateways       []gatewayv1.Gateway         `json:"gateways,omitempty"`
	// Definitions are those of the custom resources, and of the Gateway API if a Gateway is offered. Each has one version.
	Definitions []apiextensionsv1.CustomResourceDefinition `json:"definitions,omitempty"`
	// Resources are those that the syncer must be allowed to write, beside Kubernetes' own.
	Resources []schema.GroupResource `json:"resources,omitempty"`
	// Problems say what is left out, and why.
	Problems []string `json:"problems,omitempty"`
}

// Service is an offered Service. In the tenant it is headless, and its endpoints are the addresses that it has in the super
// cluster, so the tenant's DNS leads straight there.
type Service struct {
	Service corev1.Service `json:"service"`
	// Endpoints is nil for an ExternalName.
	Endpoints *discoveryv1.EndpointSlice `json:"endpoints,omitempty"`
	// Egress lets a workload call the Service.
	Egress []networkingv1.NetworkPolicyEgressRule `json:"egress,omitempty"`
}

// Any reports whether the rules give a tenant a Set.
func Any(rules infrav1.WorkloadPolicy) bool { return len(rules.Offers)+len(rules.CustomResources) > 0 }

// Encode returns the content of the Secret. It is compressed, since definitions are large.
func (s Set) Encode() ([]byte, error) {
	var encoded bytes.Buffer
	compressor := gzip.NewWriter(&encoded)
	err := errors.Join(json.NewEncoder(compressor).Encode(s), compressor.Close())
	return encoded.Bytes(), err
}

// Decode is the reverse of Encode.
func Decode(encoded []byte) (set Set, _ error) {
	text, err := gzip.NewReader(bytes.NewReader(encoded))
	if err == nil {
		err = json.NewDecoder(text).Decode(&set)
	}
	if err != nil {
		return set, fmt.Errorf("decoding Secret %s: %w", Secret, err)
	}
	return set, nil
}

// Digest names an encoded Set.
func Digest(encoded []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(encoded)) }
