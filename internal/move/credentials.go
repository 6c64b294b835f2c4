// Package move brings a tenant's etcd volumes from the source of a clusterctl move to its target. Source credentials go in;
// volumes that hold every acknowledged write, and a source that will not start again, come out.
//
// The two sides agree through the move Lease (host.MoveLease). The source does its part in ReconcileSource. The target runs
// a Transfer in the background (Jobs), which takes these steps:
//
//  1. It connects to the source with the credentials from the move Secret, and checks that both sides have the same replicas.
//  2. It advances the Lease to MoveRequested, and waits for the volume pods on both sides.
//  3. It copies the volumes while the tenant still serves from the source.
//  4. It acquires the Lease, and waits until the source has stopped the tenant (MoveStopped).
//  5. It copies the last changes, and stops its own volume pods.
//  6. It advances the Lease to MoveComplete, and marks its host namespace as copied.
//
// controllers/nestedcluster/move.go shows the whole move, with what comes before and after the transfer.
package move

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/capn-provider/capn/internal/supercluster"
)

// Keys of a move Secret, beside those of a service account's token.
const (
	formatKey      = "format"
	serverKey      = "server"
	endpointsKey   = "endpoints"
	sourceKey      = "source"
	leaseKey       = "offer"
	issuedKey      = "issued"
	imageKey       = "image"
	pullSecretsKey = "pull-secrets"

	secretFormat = "2"
)

// maxEndpoints bounds how many connections one move Secret can make the target open.
const maxEndpoints = 9

// SourceCredentials let the move target reach a tenant's data in the move source. clusterctl carries them in the move
// Secret.
type SourceCredentials struct {
	Address
	Token string
	// ClusterID identifies the source cluster, and LeaseID the move Lease for which the credentials were issued.
	ClusterID, LeaseID string
	// Issued is when the source wrote the credentials, by its own clock. Format 1 does not say.
	Issued time.Time
	// created is when clusterctl created the move Secret in the target.
	created time.Time
	// Image and PullSecrets are set only in format 1, whose source leaves its part of the move to the target.
	Image       string
	PullSecrets []string
}

// Data encodes the credentials as the content of a move Secret.
func (c SourceCredentials) Data() map[string][]byte {
	return map[string][]byte{
		formatKey: []byte(secretFormat), serverKey: []byte(c.Server), endpointsKey: []byte(strings.Join(c.Endpoints, " ")),
		sourceKey: []byte(c.ClusterID), leaseKey: []byte(c.LeaseID), issuedKey: []byte(c.Issued.UTC().Format(time.RFC3339)),
		corev1.ServiceAccountRootCAKey: c.CA, corev1.ServiceAccountTokenKey: []byte(c.Token),
	}
}

// ReadSourceCredentials decodes and checks the credentials in a move Secret. It returns nil if the Secret is empty.
func ReadSourceCredentials(secret *corev1.Secret) (*SourceCredentials, error) {
	data := secret.Data
	if len(data) == 0 {
		return nil, nil
	}
	if format := string(data[formatKey]); format != "1" && format != secretFormat {
		return nil, fmt.Errorf("the Secret %s has format %.8q and this manager reads up to %q; upgrade the provider", secret.Name, format, secretFormat)
	}
	credentials := &SourceCredentials{
		Address: Address{
			Server: strings.TrimSpace(string(data[serverKey])), Endpoints: strings.Fields(string(data[endpointsKey])), CA: data[corev1.ServiceAccountRootCAKey],
		},
		Token: string(data[corev1.ServiceAccountTokenKey]), ClusterID: string(data[sourceKey]), LeaseID: string(data[leaseKey]),
		Image: string(data[imageKey]), PullSecrets: strings.Fields(string(data[pullSecretsKey])), created: secret.CreationTimestamp.Time,
	}
	credentials.Issued, _ = time.Parse(time.RFC3339, string(data[issuedKey])) // without it, the move counts as just begun
	if len(credentials.urls()) == 0 || len(credentials.Endpoints) > maxEndpoints {
		return nil, fmt.Errorf("the Secret %s must have a URL in the key %s, or 1 to %d in the key %s", secret.Name, serverKey, maxEndpoints, endpointsKey)
	}
	for _, server := range credentials.urls() {
		if err := CheckServer(server); err != nil {
			return nil, fmt.Errorf("a URL in the key %s or %s of Secret %s: %w", serverKey, endpointsKey, secret.Name, err)
		}
	}
	return credentials, nil
}

// MoveStarted returns when clusterctl began to wait for the tenant, which is now unless the target was kept from starting
// the transfer for a while.
func (c SourceCredentials) MoveStarted(now time.Time) time.Time {
	// A repeated move updates the move Secret, which leaves no time in the target. The slack is for the other objects of the
	// move, and for the difference between the clocks.
	const slack = time.Minute
	started := c.Issued.Add(slack)
	if c.created.After(started) {
		started = c.created
	}
	if c.Issued.IsZero() || started.After(now) {
		return now
	}
	return started
}

// CheckServer returns an error unless server is the https URL of an API server.
func CheckServer(server string) error {
	if u, err := url.Parse(server); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil {
		return errors.New("write it as https://HOST[:PORT]")
	}
	return nil
}

// Where lists the source's URLs, for messages.
func (c SourceCredentials) Where() string { return strings.Join(c.urls(), " or ") }

// config returns the client configuration for one of the source's URLs.
func (c SourceCredentials) config(server string) *rest.Config {
	config := &rest.Config{
		Host: server, BearerToken: c.Token, TLSClientConfig: rest.TLSClientConfig{CAData: c.CA},
		Timeout: supercluster.RequestTimeout, QPS: -1,
		WrapTransport: supercluster.Distrust(supercluster.MaxResponse), // any author can write a move Secret
	}
	if server != c.Server {
		config.ServerName = "kubernetes.default.svc"
	}
	return config
}
