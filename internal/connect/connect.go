// Package connect gives a person a kubeconfig for a tenant. A Cluster's name and the caller's own access go in; a kubeconfig
// that works from the caller's machine comes out.
package connect

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// The values of Options.Forward.
const (
	ForwardAuto   = "auto"
	ForwardAlways = "always"
	ForwardNever  = "never"
)

const (
	// directTimeout is how long the tenant's own endpoint gets to answer, and forwardedTimeout how long a forwarded port gets.
	directTimeout, forwardedTimeout = 3 * time.Second, 20 * time.Second
	// serverName is in every API server's certificate.
	serverName = "kubernetes"
)

// Options say which tenant to connect to, how, and as whom.
type Options struct {
	Cluster client.ObjectKey
	// Management leads to the management cluster. Super leads to the tenant's super cluster, and is nil if the caller named none.
	Management, Super *rest.Config
	// Forward says whether the kubeconfig leads through a local port, which is LocalPort or else any free one.
	Forward   string
	LocalPort uint16
	// User is who the kubeconfig is for. With no name, the kubeconfig is the administrator's.
	User User
	// Warn is told of problems that leave the kubeconfig usable.
	Warn func(error)
}

// Connection is a kubeconfig, and what it depends on.
type Connection struct {
	Kubeconfig clientcmdapi.Config
	// Forwarded is true if the kubeconfig works only until the context of Open ends.
	Forwarded bool
}

// Open returns a kubeconfig for the tenant, once its API has answered.
func Open(ctx context.Context, o Options) (*Connection, error) {
	if o.Forward != ForwardAuto && o.Forward != ForwardAlways && o.Forward != ForwardNever {
		return nil, fmt.Errorf("--forward: there is no value %q; use auto, always or never", o.Forward)
	}
	if err := o.User.check(); err != nil {
		return nil, err
	}
	nested, endpoint, admin, err := find(ctx, o)
	if err != nil {
		return nil, err
	}
	// With ForwardNever the kubeconfig may be for someone else, so a port is still forwarded to issue the credential.
	reached := endpoint
	directErr := errors.New("it was not tried")
	if o.Forward != ForwardAlways {
		directErr = ping(ctx, kubeconfig(o.Cluster, reached, "admin", admin), directTimeout)
	}
	if directErr != nil {
		if reached.Server, err = forward(ctx, o, nested); err == nil {
			reached.TLSServerName = serverName
			err = ping(ctx, kubeconfig(o.Cluster, reached, "admin", admin), forwardedTimeout)
		}
		if err != nil {
			return nil, fmt.Errorf("the API of Cluster %s does not answer at its endpoint (%w), nor through a forwarded port: %w", o.Cluster, directErr, err)
		}
	}
	name, credential := "admin", admin
	if o.User.Name != "" {
		api, err := clientFor(kubeconfig(o.Cluster, reached, name, admin), 0)
		if err != nil {
			return nil, err
		}
		if credential, err = o.User.issue(ctx, api); err != nil {
			return nil, fmt.Errorf("issuing a certificate for %s: %w", o.User.Name, err)
		}
		name = o.User.Name
	}
	if o.Forward == ForwardNever && directErr != nil {
		reached = endpoint
		o.Warn(fmt.Errorf("this kubeconfig works only where %s can be reached, which it cannot from here", endpoint.Server))
	}
	return &Connection{Kubeconfig: kubeconfig(o.Cluster, reached, name, credential), Forwarded: reached.Server != endpoint.Server}, nil
}

// find reads the tenant's NestedCluster, and the kubeconfig that Cluster API keeps for it.
func find(ctx context.Context, o Options) (nested *infrav1.NestedCluster, endpoint clientcmdapi.Cluster, admin clientcmdapi.AuthInfo, _ error) {
	scheme := runtime.NewScheme()
	err := errors.Join(corev1.AddToScheme(scheme), clusterv1.AddToScheme(scheme), infrav1.AddToScheme(scheme))
	if err != nil {
		return nil, endpoint, admin, err
	}
	api, err := client.New(o.Management, client.Options{Scheme: scheme})
	if err != nil {
		return nil, endpoint, admin, err
	}
	api = client.NewNamespacedClient(api, o.Cluster.Namespace)
	cluster, stored, nested := &clusterv1.Cluster{}, &corev1.Secret{}, &infrav1.NestedCluster{}
	switch err = api.Get(ctx, o.Cluster, cluster); {
	case apierrors.IsNotFound(err):
		err = fmt.Errorf("namespace %s has no Cluster %s; list them with kubectl get clusters -A, and give --namespace", o.Cluster.Namespace, o.Cluster.Name)
	case err != nil:
	case cluster.Spec.InfrastructureRef.Kind != "NestedCluster":
		err = fmt.Errorf("no NestedCluster belongs to Cluster %s; use clusterctl get kubeconfig for another provider's cluster", o.Cluster)
	default:
		err = errors.Join(api.Get(ctx, client.ObjectKey{Name: cluster.Spec.InfrastructureRef.Name}, nested),
			api.Get(ctx, client.ObjectKey{Name: secret.Name(cluster.Name, secret.Kubeconfig)}, stored))
		if apierrors.IsNotFound(err) {
			err = fmt.Errorf("there is no kubeconfig for Cluster %s yet; wait until its control plane has started", o.Cluster)
		} else if err == nil && ptr.Deref(nested.Spec.Hibernated, false) {
			err = fmt.Errorf("the tenant of Cluster %s is hibernated; wake it first", o.Cluster)
		}
	}
	if err == nil {
		endpoint, admin, err = inlinePart(stored)
	}
	return nested, endpoint, admin, err
}

// inlinePart takes only an address and inline credentials from a kubeconfig. A team can write that Secret, and a program,
// a file or a proxy that it named there would be run, read or used on the caller's machine.
func inlinePart(stored *corev1.Secret) (endpoint clientcmdapi.Cluster, admin clientcmdapi.AuthInfo, _ error) {
	config, err := clientcmd.Load(stored.Data[secret.KubeconfigDataName])
	if err == nil && config.Contexts[config.CurrentContext] != nil {
		current := config.Contexts[config.CurrentContext]
		cluster, user := ptr.Deref(config.Clusters[current.Cluster], endpoint), ptr.Deref(config.AuthInfos[current.AuthInfo], admin)
		endpoint = clientcmdapi.Cluster{Server: cluster.Server, CertificateAuthorityData: cluster.CertificateAuthorityData}
		admin = clientcmdapi.AuthInfo{ClientCertificateData: user.ClientCertificateData, ClientKeyData: user.ClientKeyData, Token: user.Token}
	}
	if endpoint.Server == "" || len(endpoint.CertificateAuthorityData) == 0 || len(admin.ClientKeyData) == 0 && admin.Token == "" {
		return endpoint, admin, fmt.Errorf("there is no kubeconfig with a server, a CA and inline credentials in Secret %s; correct it", stored.Name)
	}
	return endpoint, admin, nil
}

// kubeconfig names its entries after the Cluster and its namespace, so that several can be merged.
func kubeconfig(key client.ObjectKey, cluster clientcmdapi.Cluster, user string, credential clientcmdapi.AuthInfo) clientcmdapi.Config {
	name := key.Name + "." + key.Namespace
	user += "@" + name
	return clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: &cluster}, AuthInfos: map[string]*clientcmdapi.AuthInfo{user: &credential},
		Contexts: map[string]*clientcmdapi.Context{user: {Cluster: name, AuthInfo: user}}, CurrentContext: user,
	}
}

func clientFor(kubeconfig clientcmdapi.Config, timeout time.Duration) (*kubernetes.Clientset, error) {
	config, err := clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = timeout
	return kubernetes.NewForConfig(config)
}

func ping(ctx context.Context, kubeconfig clientcmdapi.Config, timeout time.Duration) error {
	api, err := clientFor(kubeconfig, timeout)
	if err != nil {
		return err
	}
	return api.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
}
