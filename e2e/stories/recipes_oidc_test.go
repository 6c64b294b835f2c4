//go:build slow

package stories

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/capn-provider/capn/e2e/story"
)

// startIssuer serves an OIDC issuer's discovery and keys until the story ends.
func startIssuer(t *testing.T, host string, key *rsa.PublicKey) (url string, ca []byte) {
	ca, serverKey, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(ca, serverKey)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	require.NoError(t, err)
	url = "https://" + listener.Addr().String()
	mux := http.NewServeMux()
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": %q}`, url, url+"/keys")
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"keys": [{"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": %q}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
	})
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}, TLS: &tls.Config{Certificates: []tls.Certificate{pair}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return url, ca
}

func TestUserLogsInWithOIDC(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "single-sign-on", 1)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	issuer, ca := startIssuer(t, tenant.Sandbox.HubIP(), &key.PublicKey)
	require.NoError(t, tenant.Client.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "oidc-ca"}, Data: map[string][]byte{"ca.crt": ca}}))
	tenant.AllowEgress(t)
	tenant.WithRecipe(t, "OIDC login", "https://login.example.com", issuer).Start(t, 1)
	tenant.Kubectl(t, "create", "clusterrolebinding", "viewers", "--clusterrole=view", "--group=oidc:developers")
	login := func(audience string) kubernetes.Interface {
		config := rest.AnonymousClientConfig(tenant.Config)
		config.BearerToken, err = jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
			"iss": issuer, "aud": audience, "exp": time.Now().Add(time.Hour).Unix(), "email": "developer@example.com", "groups": []string{"developers"},
		}).SignedString(key)
		require.NoError(t, err)
		return kubernetes.NewForConfigOrDie(config)
	}

	user := login("kubernetes")

	story.Eventually(t, "the user is known and may look", func(c *assert.CollectT) {
		review, err := user.AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		require.NoError(c, err)
		require.Equal(c, "developer@example.com", review.Status.UserInfo.Username)
		_, err = user.CoreV1().Pods("kube-system").List(t.Context(), metav1.ListOptions{})
		require.NoError(c, err)
	})
	_, err = user.CoreV1().Secrets("kube-system").List(t.Context(), metav1.ListOptions{})
	assert.True(t, apierrors.IsForbidden(err), err)
	_, err = login("another-client").CoreV1().Pods("kube-system").List(t.Context(), metav1.ListOptions{})
	assert.True(t, apierrors.IsUnauthorized(err), err)
}
