// Package move brings a tenant's etcd volumes from the cluster that it was moved from. A ticket goes in; volumes that
// hold every acknowledged write, and a source that will not start again, come out.
package move

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/capn-provider/capn/internal/super"
)

// Keys of a carrier Secret, beside those of a service account's token.
const (
	formatKey      = "format"
	serverKey      = "server"
	sourceKey      = "source"
	offerKey       = "offer"
	imageKey       = "image"
	pullSecretsKey = "pull-secrets"

	ticketFormat = "1"
)

// Ticket is the way back to a tenant's data. clusterctl carries it in the carrier Secret.
type Ticket struct {
	Server    string
	CA, Token []byte
	// Source is the ID of the cluster, and Offer that of the offer which the ticket is good for.
	Source, Offer string
	// Image, with PullSecrets, is one of this program that the source can run.
	Image       string
	PullSecrets []string
}

// Data is the content of a carrier Secret.
func (t Ticket) Data() map[string][]byte {
	return map[string][]byte{
		formatKey: []byte(ticketFormat), serverKey: []byte(t.Server), sourceKey: []byte(t.Source), offerKey: []byte(t.Offer),
		imageKey: []byte(t.Image), pullSecretsKey: []byte(strings.Join(t.PullSecrets, " ")),
		corev1.ServiceAccountRootCAKey: t.CA, corev1.ServiceAccountTokenKey: t.Token,
	}
}

// ReadTicket returns nil if the carrier is empty.
func ReadTicket(carrier *corev1.Secret) (*Ticket, error) {
	data := carrier.Data
	if len(data) == 0 {
		return nil, nil
	}
	if format := string(data[formatKey]); format != ticketFormat {
		return nil, fmt.Errorf("the Secret %s has format %.8q and this manager reads %q; upgrade the provider", carrier.Name, format, ticketFormat)
	}
	ticket := &Ticket{
		Server: strings.TrimSpace(string(data[serverKey])), Source: string(data[sourceKey]), Offer: string(data[offerKey]),
		Image: string(data[imageKey]), PullSecrets: strings.Fields(string(data[pullSecretsKey])),
		CA: data[corev1.ServiceAccountRootCAKey], Token: data[corev1.ServiceAccountTokenKey],
	}
	if err := CheckServer(ticket.Server); err != nil {
		return nil, fmt.Errorf("key %s of Secret %s: %w", serverKey, carrier.Name, err)
	}
	return ticket, nil
}

// CheckServer accepts the URL of an API server.
func CheckServer(server string) error {
	if u, err := url.Parse(server); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil {
		return errors.New("write it as https://HOST[:PORT]")
	}
	return nil
}

func (t Ticket) config() *rest.Config {
	return &rest.Config{
		Host: t.Server, BearerToken: string(t.Token), TLSClientConfig: rest.TLSClientConfig{CAData: t.CA},
		Timeout: super.RequestTimeout, QPS: -1,
	}
}
