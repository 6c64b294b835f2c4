// Package syncer runs a tenant's workloads in the super cluster. The tenant's objects go in; their copies in the
// workload namespace come out, and the copies' status goes back. Each kind has a file, and a line in Setup.
package syncer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/capn-provider/capn/internal/offer"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// component is the syncer's name in the tenant.
const component = "capn-syncer"

// Options are what a syncer is made from.
type Options struct {
	translate.Config
	Tenant, Super *rest.Config
	// Manager has the webhook server and the address of the probes.
	Manager ctrl.Options
	// AdmissionURL is where the tenant's API servers reach the webhook server, whose certificate is from AdmissionCA.
	AdmissionURL string
	AdmissionCA  []byte
	// Reservation is how long a write of a Service may take after its admission.
	Reservation time.Duration
	// Handover is how long after this syncer's start the one that it replaces may still serve.
	Handover time.Duration
}

// side is one of the two clusters.
type side struct {
	client.Client
	apiReader client.Reader
	cache     cache.Cache
	// unmetered writes what takes no room, and so is not for the ledger to count.
	unmetered client.Writer
}

type syncer struct {
	Options
	tenant, super side
	manager       ctrl.Manager
	events        events.EventRecorder
	ledger        *ledger
	offers        *offers

	// configMaps and secrets are the jobs that bring one copy up to date.
	configMaps, secrets job
	// creating counts the pods whose copies are being created.
	creating atomic.Int32
}

// Setup returns a manager that syncs once it is started.
func Setup(ctx context.Context, options Options) (ctrl.Manager, error) {
	s, err := connect(options)
	if err != nil {
		return nil, err
	}
	s.offers = &offers{super: s.super, key: client.ObjectKey{Namespace: s.Namespace, Name: offer.Secret}}
	for _, add := range []func(context.Context) error{
		s.addLedger, s.addPods, s.addDaemons, s.addTokens, s.addConfigMaps, s.addVariables, s.addSecrets, s.addClaims, s.addVolumes, s.addStorageClasses, s.addBudgets,
		s.addServices, s.addAdmission, s.addAPIService, s.addEndpointSlices, s.addIngresses, s.addNetworkPolicies, s.addDNS,
		s.addNodePorts, s.addRuntimeClasses, s.addOffers, s.addHTTPRoutes, s.addCustomResources, s.addMetrics, s.addEvents, s.addQuota, s.addExcess,
	} {
		if err := add(ctx); err != nil {
			return nil, fmt.Errorf("setting up the syncer: %w", err)
		}
	}
	return s.manager, s.manager.AddReadyzCheck("syncing", s.ready)
}

func connect(options Options) (*syncer, error) {
	managerOptions := options.Manager
	managerOptions.Scheme = runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, apiregistrationv1.AddToScheme, gatewayv1.Install)
	if err := kinds.AddToScheme(managerOptions.Scheme); err != nil {
		return nil, err
	}
	managerOptions.Metrics.BindAddress, managerOptions.Controller.SkipNameValidation = "0", new(true)
	manager, err := ctrl.NewManager(options.Tenant, managerOptions)
	if err != nil {
		return nil, fmt.Errorf("connecting to the tenant: %w", err)
	}
	limits := options.Policy.Syncer
	options.Super = throttled(options.Super, limits.RequestsPerSecond)
	return (&syncer{Options: options, manager: manager, events: manager.GetEventRecorder(component), ledger: newLedger(limits.StoredBytes.Value())}).withOwnCaches()
}

// withOwnCaches returns a syncer with caches of its own, so that no other can hold it up. A job starts only once every kind
// in its caches is listed.
func (s *syncer) withOwnCaches() (*syncer, error) {
	open := func(config *rest.Config, options cache.Options) (side, error) {
		options.DefaultTransform = cache.TransformStripManagedFields()
		c, err := cluster.New(config, func(o *cluster.Options) {
			o.Scheme, o.Cache, o.Client.Cache = s.manager.GetScheme(), options, &client.CacheOptions{Unstructured: true}
		})
		if err != nil {
			return side{}, fmt.Errorf("connecting to %s: %w", config.Host, err)
		}
		return side{c.GetClient(), c.GetAPIReader(), c.GetCache(), c.GetClient()}, s.manager.Add(c)
	}
	tenant, tenantErr := open(s.Tenant, cache.Options{ByObject: map[client.Object]cache.ByObject{
		&corev1.Secret{}: {Field: fields.OneTermNotEqualSelector("type", "helm.sh/release.v1")}, // large, and of no use to a pod
	}})
	super, superErr := open(s.Super, cache.Options{DefaultNamespaces: map[string]cache.Config{s.Namespace: {}}})
	super.Client = metered{super.Client, s.ledger}
	return &syncer{Options: s.Options, manager: s.manager, events: s.events, ledger: s.ledger, tenant: tenant, super: super}, errors.Join(tenantErr, superErr)
}

func (s *syncer) ready(request *http.Request) error {
	ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
	defer cancel()
	if !s.tenant.cache.WaitForCacheSync(ctx) || !s.super.cache.WaitForCacheSync(ctx) {
		return errors.New("some kinds have not been listed")
	}
	return s.manager.GetWebhookServer().StartedChecker()(request)
}

func (s *syncer) namespaces(ctx context.Context) (translate.Namespaces, error) {
	var list corev1.NamespaceList
	err := s.tenant.List(ctx, &list, client.UnsafeDisableDeepCopy)
	return func(selector *metav1.LabelSelector) (selected []string) {
		for _, namespace := range list.Items {
			if selects(selector, &namespace) {
				selected = append(selected, namespace.Name)
			}
		}
		return selected
	}, err
}
