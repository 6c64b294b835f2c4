// Package kubeletapi serves the part of the kubelet's API that a tenant's API server calls for logs, exec, attach
// and port-forward. A call about a shadow pod or a workload goes in; a stream to the real container comes out.
package kubeletapi

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	x509request "k8s.io/apiserver/pkg/authentication/request/x509"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/vnode"
)

// Server answers for one virtual node.
type Server struct {
	node          *vnode.VirtualNode
	authenticator authenticator.Request
	authorizer    authorizer.Authorizer
	super         kubernetes.Interface
	superConfig   *rest.Config

	// These are for a node that has workloads.
	upgrader http.RoundTripper
	meter    meter
}

// NewServer returns a Server that verifies callers against the tenant's CA and asks the tenant what they may do. It reaches
// the real containers through the super cluster.
func NewServer(node *vnode.VirtualNode, tenantCA *x509.CertPool, super *rest.Config) (*Server, error) {
	delegated, authorizerErr := authorizerfactory.DelegatingAuthorizerConfig{
		SubjectAccessReviewClient: node.Tenant.AuthorizationV1(),
		// The kubelet's defaults.
		AllowCacheTTL:       5 * time.Minute,
		DenyCacheTTL:        30 * time.Second,
		WebhookRetryBackoff: &retries,
	}.New()
	superClient, clientErr := kubernetes.NewForConfig(super)
	verify := x509.VerifyOptions{Roots: tenantCA, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	s := &Server{
		node:          node,
		authenticator: x509request.New(verify, x509request.CommonNameUserConversion),
		authorizer:    delegated,
		super:         superClient,
		superConfig:   super,
	}
	config := rest.CopyConfig(super)
	config.NextProtos = []string{"http/1.1"} // HTTP/2 has no upgrade
	var upgraderErr error
	s.upgrader, upgraderErr = rest.TransportFor(config)
	if err := errors.Join(authorizerErr, clientErr, upgraderErr); err != nil || node.Config.Worker == nil {
		return s, err
	}
	return s, s.acceptTokens()
}

// Handler routes the kubelet's paths.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	inside := func(next targetHandler) http.HandlerFunc { return s.byPod(s.inside(next), s.workload(next)) }
	if s.node.Config.Worker != nil {
		mux.Handle("GET /metrics/resource", s.guard("get", "metrics", s.resourceMetrics))
	}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "ok") })
	mux.Handle("GET /containerLogs/{namespace}/{pod}/{container}", s.guard("get", "proxy", inside(s.logs)))
	// A WebSocket starts with GET, but read access must not open a stream.
	mux.Handle("/exec/{namespace}/{pod}/{container}", s.guard("create", "proxy", s.byPod(s.inside(s.unlessSharedKey(s.exec)), s.workload(s.exec))))
	mux.Handle("/attach/{namespace}/{pod}/{container}", s.guard("create", "proxy", inside(s.attach)))
	mux.Handle("/portForward/{namespace}/{pod}", s.guard("create", "proxy", s.byPod(s.shadow(s.portForward), s.workload(s.relayPortForward))))
	return mux
}

// byPod passes a call to the handler for shadow pods or to that for workloads.
func (s *Server) byPod(shadow, workload http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.node.Config.WorkloadNamespace() == "" || s.node.HasShadowName(podOf(r)) {
			shadow(w, r)
		} else {
			workload(w, r)
		}
	}
}

// target is a real container.
type target struct {
	pod       types.NamespacedName
	container string
}

type targetHandler func(http.ResponseWriter, *http.Request, target)

// guard admits a known caller whom the tenant allows a subresource of the Node, as a kubelet does.
func (s *Server) guard(verb, subresource string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, known, err := s.authenticator.AuthenticateRequest(r)
		if err != nil || !known {
			http.Error(w, "a client certificate from this cluster's CA is required", http.StatusUnauthorized)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), admitTimeout)
		defer cancel()
		decision, _, err := s.authorizer.Authorize(ctx, authorizer.AttributesRecord{
			User: caller.User, Verb: verb, ResourceRequest: true,
			APIVersion: "v1", Resource: "nodes", Subresource: subresource, Name: s.node.Config.Node.Name,
		})
		switch {
		case decision == authorizer.DecisionAllow:
			next(w, r)
		case err != nil:
			http.Error(w, "asking the cluster for authorization: "+err.Error(), http.StatusServiceUnavailable)
		default:
			http.Error(w, fmt.Sprintf("user %q may not %s nodes/%s", caller.User.GetName(), verb, subresource), http.StatusForbidden)
		}
	}
}

func podOf(r *http.Request) types.NamespacedName {
	return types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")}
}

// shadow lets through only a call about a shadow pod.
func (s *Server) shadow(next func(http.ResponseWriter, *http.Request, agentconfig.Component)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), admitTimeout)
		defer cancel()
		switch component, err := s.node.Component(ctx, podOf(r)); {
		case errors.Is(err, vnode.ErrNotShadow):
			http.Error(w, err.Error(), http.StatusNotFound)
		case err != nil:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		default:
			next(w, r, component)
		}
	}
}

// inside guards the calls that look into a container. The real pod has other containers, the agent's among them.
func (s *Server) inside(next targetHandler) http.HandlerFunc {
	config := s.node.Config
	return s.shadow(func(w http.ResponseWriter, r *http.Request, component agentconfig.Component) {
		switch {
		case s.node.Access() != infrav1.TenantAccessFull:
			http.Error(w, errHealthChecksOnly.Error(), http.StatusForbidden)
		case r.PathValue("container") != component.Container.Name:
			http.Error(w, "this pod's only container is "+component.Container.Name, http.StatusNotFound)
		default:
			next(w, r, target{types.NamespacedName{Namespace: config.Namespace, Name: names.Pod(config.Host, component.Pod)}, component.Container.Name})
		}
	})
}

// unlessSharedKey keeps commands out of a container whose key reads other tenants' data. Logs, attach and
// port-forward read no file.
func (s *Server) unlessSharedKey(next targetHandler) targetHandler {
	return func(w http.ResponseWriter, r *http.Request, to target) {
		if slices.ContainsFunc(s.node.Config.Components, func(c agentconfig.Component) bool { return c.HoldsSharedKey && c.Container.Name == to.container }) {
			http.Error(w, to.container+" runs no commands, because it holds the key to an etcd that other clusters may use", http.StatusForbidden)
			return
		}
		next(w, r, to)
	}
}

var errHealthChecksOnly = errors.New("the operator of this control plane allows health checks only")

// podRequest starts a request for a subresource of the real pod.
func (s *Server) podRequest(verb string, to target, subresource string) *rest.Request {
	return s.super.CoreV1().RESTClient().Verb(verb).Namespace(to.pod.Namespace).Resource("pods").Name(to.pod.Name).SubResource(subresource)
}

var retries = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 1.5, Steps: 3}

// The first is ours, the others are the kubelet's defaults.
const (
	admitTimeout    = 10 * time.Second
	idleTimeout     = 4 * time.Hour
	creationTimeout = 30 * time.Second
)
