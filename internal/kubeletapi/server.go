// Package kubeletapi serves the part of the kubelet's API that a tenant's API server calls for logs, exec, attach
// and port-forward. A call about a shadow pod goes in; a stream to the real container comes out.
package kubeletapi

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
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
}

// NewServer verifies callers against the tenant's CA and asks the tenant what they may do. It reaches the real
// containers through the super cluster.
func NewServer(node *vnode.VirtualNode, tenantCA *x509.CertPool, super *rest.Config) (*Server, error) {
	delegated, authorizerErr := authorizerfactory.DelegatingAuthorizerConfig{
		SubjectAccessReviewClient: node.Tenant.AuthorizationV1(),
		// The kubelet's defaults.
		AllowCacheTTL:       5 * time.Minute,
		DenyCacheTTL:        30 * time.Second,
		WebhookRetryBackoff: &wait.Backoff{Duration: 500 * time.Millisecond, Factor: 1.5, Steps: 3},
	}.New()
	superClient, clientErr := kubernetes.NewForConfig(super)
	verify := x509.VerifyOptions{Roots: tenantCA, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	return &Server{
		node:          node,
		authenticator: x509request.New(verify, x509request.CommonNameUserConversion),
		authorizer:    delegated,
		super:         superClient,
		superConfig:   super,
	}, errors.Join(authorizerErr, clientErr)
}

// Handler routes the kubelet's paths.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "ok") })
	mux.Handle("GET /containerLogs/{namespace}/{pod}/{container}", s.guard("get", s.inside(s.logs)))
	// A WebSocket starts with GET, but read access must not open a stream.
	mux.Handle("/exec/{namespace}/{pod}/{container}", s.guard("create", s.inside(s.exec)))
	mux.Handle("/attach/{namespace}/{pod}/{container}", s.guard("create", s.inside(s.attach)))
	mux.Handle("/portForward/{namespace}/{pod}", s.guard("create", s.portForward))
	return mux
}

type componentHandler func(http.ResponseWriter, *http.Request, agentconfig.Component)

// guard admits a known caller whom the tenant allows nodes/proxy, as a kubelet does, and only to a shadow pod.
func (s *Server) guard(verb string, next componentHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		component, status, err := s.admit(r, verb)
		if err != nil {
			http.Error(w, err.Error(), status)
			return
		}
		next(w, r, component)
	}
}

func (s *Server) admit(r *http.Request, verb string) (none agentconfig.Component, status int, err error) {
	caller, known, err := s.authenticator.AuthenticateRequest(r)
	if err != nil || !known {
		return none, http.StatusUnauthorized, errors.New("a client certificate from this cluster's CA is required")
	}
	ctx, cancel := context.WithTimeout(r.Context(), admitTimeout)
	defer cancel()
	decision, _, err := s.authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User: caller.User, Verb: verb, ResourceRequest: true,
		APIVersion: "v1", Resource: "nodes", Subresource: "proxy", Name: s.node.Config.Node.Name,
	})
	if decision != authorizer.DecisionAllow {
		if err != nil {
			return none, http.StatusServiceUnavailable, fmt.Errorf("asking the cluster for authorization: %w", err)
		}
		return none, http.StatusForbidden, fmt.Errorf("user %q may not %s nodes/proxy", caller.User.GetName(), verb)
	}
	component, err := s.node.Component(ctx, types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")})
	if errors.Is(err, vnode.ErrNotShadow) {
		return none, http.StatusNotFound, err
	}
	return component, http.StatusServiceUnavailable, err
}

// inside guards the calls that look into a container. The real pod has other containers, the agent's among them.
func (s *Server) inside(next componentHandler) componentHandler {
	return func(w http.ResponseWriter, r *http.Request, component agentconfig.Component) {
		switch {
		case s.node.Access() != infrav1.TenantAccessFull:
			http.Error(w, errHealthChecksOnly.Error(), http.StatusForbidden)
		case r.PathValue("container") != component.Container.Name:
			http.Error(w, "this pod's only container is "+component.Container.Name, http.StatusNotFound)
		default:
			next(w, r, component)
		}
	}
}

var errHealthChecksOnly = errors.New("the operator of this control plane allows health checks only")

// podRequest starts a request for a subresource of the component's real pod.
func (s *Server) podRequest(verb string, component agentconfig.Component, subresource string) *rest.Request {
	config := s.node.Config
	return s.super.CoreV1().RESTClient().Verb(verb).
		Namespace(config.Namespace).Resource("pods").Name(names.Pod(config.Host, component.Pod)).SubResource(subresource)
}

// The first is ours, the others are the kubelet's defaults.
const (
	admitTimeout    = 10 * time.Second
	idleTimeout     = 4 * time.Hour
	creationTimeout = 30 * time.Second
)
