package kubeletapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/authenticatorfactory"
	"k8s.io/apiserver/pkg/authentication/request/union"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

// acceptTokens lets a worker's callers use the tenant's tokens, as a metrics server does.
func (s *Server) acceptTokens() error {
	tokens, _, err := authenticatorfactory.DelegatingAuthenticatorConfig{
		TokenAccessReviewClient: s.node.Tenant.AuthenticationV1(), TokenAccessReviewTimeout: admitTimeout,
		CacheTTL: 2 * time.Minute, WebhookRetryBackoff: &retries,
	}.New()
	s.authenticator = union.New(s.authenticator, tokens)
	return err
}

// workload lets through only a call about a pod of this node, and about a container that the tenant gave it.
func (s *Server) workload(next targetHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if to, status, err := s.locate(r); err != nil {
			http.Error(w, err.Error(), status)
		} else {
			next(w, r, to)
		}
	}
}

func (s *Server) locate(r *http.Request) (to target, status int, err error) {
	ctx, cancel := context.WithTimeout(r.Context(), admitTimeout)
	defer cancel()
	name := podOf(r)
	to = target{types.NamespacedName{Namespace: s.node.Config.WorkloadNamespace(), Name: translate.Name(name.Namespace, name.Name)}, r.PathValue("container")}
	pod, err := s.node.Workload(ctx, name)
	switch {
	case err != nil:
		return to, http.StatusServiceUnavailable, err
	case pod == nil:
		return to, http.StatusNotFound, fmt.Errorf("this node has no pod %s", name)
	case to.container != "" && !translate.HasContainer(pod, to.container):
		return to, http.StatusNotFound, fmt.Errorf("pod %s has no container %s", name, to.container)
	}
	copied, err := s.super.CoreV1().Pods(to.pod.Namespace).Get(ctx, to.pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && !translate.Copies(copied, pod) {
		return to, http.StatusBadRequest, fmt.Errorf("pod %s is not in the super cluster; see kubectl describe for why", name)
	}
	return to, http.StatusBadGateway, err
}

// relayPortForward hands the connection to the real kubelet, which alone reaches a port on the pod's loopback address.
func (s *Server) relayPortForward(w http.ResponseWriter, r *http.Request, to target) {
	request := s.podRequest(r.Method, to, "portforward")
	if ports := r.URL.Query()[corev1.PortHeader]; len(ports) > 0 {
		request.Param("ports", strings.Join(ports, ","))
	}
	proxy := httputil.ReverseProxy{Transport: s.upgrader, Rewrite: func(p *httputil.ProxyRequest) {
		p.Out.URL, p.Out.Host = request.URL(), ""
		// Any other header could speak to the super cluster in the caller's name.
		for name := range p.Out.Header {
			if name != "Connection" && name != "Upgrade" && name != "X-Stream-Protocol-Version" && !strings.HasPrefix(name, "Sec-Websocket-") {
				p.Out.Header.Del(name)
			}
		}
	}}
	proxy.ServeHTTP(w, r)
}
