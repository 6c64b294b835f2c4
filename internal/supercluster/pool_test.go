package supercluster_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capn-provider/capn/internal/supercluster"
	"github.com/capn-provider/capn/internal/testenv"
)

// newPool returns a pool that caches ConfigMaps.
func newPool() *supercluster.Pool {
	return &supercluster.Pool{
		Slots: 4, Tune: func(*rest.Config) {}, Changed: func(client.ObjectKey) {},
		Tunnels: func(*rest.Config) supercluster.Tunnels { return supercluster.Tunnels{} },
		Options: func() (cache.Options, client.Options) {
			return cache.Options{DefaultTransform: cache.TransformStripManagedFields()}, client.Options{Scheme: scheme.Scheme, Cache: &client.CacheOptions{}}
		},
		Watch: func(ctx context.Context, informers cache.Cache) error {
			informers.WaitForCacheSync(ctx)
			_, err := informers.GetInformer(ctx, &corev1.ConfigMap{})
			return err
		},
	}
}

func use(t *testing.T, pool *supercluster.Pool, namespace, name string, kubeconfig []byte, maxBytes int) client.ObjectKey {
	user := client.ObjectKey{Namespace: namespace, Name: name}
	require.NoError(t, pool.Use(t.Context(), user, name, kubeconfig, supercluster.Limits{Bytes: maxBytes}))
	t.Cleanup(func() { pool.Forget(user) })
	return user
}

// awaitConnection waits for the user's connection to be up, or to fail with this text.
func awaitConnection(t *testing.T, pool *supercluster.Pool, user client.ObjectKey, failure string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		if _, err := pool.Find(user); failure == "" {
			require.NoError(c, err)
		} else {
			require.ErrorContains(c, err, failure)
		}
	}, time.Minute, 10*time.Millisecond)
}

func TestSilentServerHoldsUpNoCaller(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, silent.Close()) })
	pool := newPool()

	user := use(t, pool, "team", "demo", []byte(strings.Replace(kubeconfig, "super.example", silent.Addr().String(), 1)), supercluster.MaxResponse)
	_, _, err = pool.Acquire(user, "controller")

	require.ErrorIs(t, err, supercluster.ErrWait, "a call that had waited for the server would have its timeout")
}

// mockServer returns a kubeconfig for a server that answers in this way.
func mockServer(t *testing.T, answer http.HandlerFunc) []byte {
	server := httptest.NewTLSServer(answer)
	t.Cleanup(server.Close)
	return []byte(strings.Replace(kubeconfig, `"https://super.example"`, `"`+server.URL+`", insecure-skip-tls-verify: true`, 1))
}

// firstOutcome returns what comes of the first attempt to connect.
func firstOutcome(t *testing.T, pool *supercluster.Pool, user client.ObjectKey) (err error) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err = pool.Find(user)
		require.NotErrorIs(c, err, supercluster.ErrWait)
	}, time.Minute, 10*time.Millisecond)
	return err
}

func TestTeamsServerCannotRedirectTheManager(t *testing.T) {
	pool := newPool()
	redirecting := mockServer(t, func(w http.ResponseWriter, r *http.Request) {
		if assert.NotEqual(t, "/elsewhere", r.URL.Path) {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		}
	})

	err := firstOutcome(t, pool, use(t, pool, "team", "demo", redirecting, supercluster.MaxResponse))

	require.ErrorContains(t, err, "HTTP status 302")
}

func TestFailedConnectionQuotesNoStatusOfATeamsServer(t *testing.T) {
	pool := newPool()
	refusing := mockServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		body, isDiscovery := map[string]string{
			"/api":    `{"kind": "APIVersions", "versions": ["v1"]}`,
			"/apis":   `{"kind": "APIGroupList", "apiVersion": "v1", "groups": []}`,
			"/api/v1": `{"kind": "APIResourceList", "groupVersion": "v1", "resources": [{"name": "namespaces", "singularName": "namespace", "kind": "Namespace", "verbs": ["get"]}]}`,
		}[r.URL.Path]
		if !isDiscovery {
			w.WriteHeader(http.StatusTeapot)
			body = `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 418, "message": "confidential"}`
		}
		_, _ = io.WriteString(w, body)
	})

	err := firstOutcome(t, pool, use(t, pool, "team", "demo", refusing, supercluster.MaxResponse))

	require.EqualError(t, err, "it answers with the HTTP status 418")
}

func TestNamespaceGetsOnlySoManyConnections(t *testing.T) {
	pool, text := newPool(), mockServer(t, http.NotFound)
	try := func(namespace, name, entry string) error {
		user := client.ObjectKey{Namespace: namespace, Name: name}
		t.Cleanup(func() { pool.Forget(user) })
		return pool.Use(t.Context(), user, entry, text, supercluster.Limits{Kubeconfigs: 1, Bytes: supercluster.MaxResponse})
	}

	require.NoError(t, try("team", "a", "first"))
	require.NoError(t, try("team", "b", "first"), "tenants may share a kubeconfig")
	require.ErrorIs(t, try("team", "c", "second"), supercluster.ErrTooManyKubeconfigs)
	require.NoError(t, try("other", "c", "second"))
}

func TestOwnKubeconfigsHaveBounds(t *testing.T) {
	env := &envtest.Environment{}
	config, err := testenv.Start(env)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	api, err := client.New(config, client.Options{})
	require.NoError(t, err)

	t.Run("slots", func(t *testing.T) {
		pool := newPool()
		require.NoError(t, pool.Register(t.Context(), "registered", env.KubeConfig))
		t.Cleanup(func() { pool.Forget(supercluster.Registration("registered")) })
		take := func(user client.ObjectKey) (slots int) {
			awaitConnection(t, pool, user, "")
			for ; slots < 100; slots++ {
				if _, _, err := pool.Acquire(user, "controller"); err != nil {
					break
				}
			}
			return slots
		}

		var got []int
		for i, namespace := range []string{"a", "a", "b", "c"} {
			got = append(got, take(use(t, pool, namespace, fmt.Sprint(i), fmt.Appendf(nil, "# %d\n%s", i, env.KubeConfig), supercluster.MaxResponse)))
		}

		assert.Equal(t, []int{2, 0, 2, 0}, got, "a namespace has half of what all own kubeconfigs have together")
		assert.Equal(t, 4, take(supercluster.Registration("registered")))
	})

	t.Run("two kinds, each of which fits in a response", func(t *testing.T) {
		const limit = 1 << 20
		meta, content := metav1.ObjectMeta{Namespace: "default", Name: "large"}, map[string]string{"a": strings.Repeat("x", limit*3/5)}
		for _, object := range []client.Object{&corev1.ConfigMap{ObjectMeta: meta, Data: content}, &corev1.Secret{ObjectMeta: meta, StringData: content}} {
			require.NoError(t, api.Create(t.Context(), object))
			t.Cleanup(func() { assert.NoError(t, api.Delete(context.Background(), object)) })
		}
		pool := newPool()
		watchConfigMaps := pool.Watch
		pool.Watch = func(ctx context.Context, informers cache.Cache) error {
			if err := watchConfigMaps(ctx, informers); err != nil {
				return err
			}
			_, err := informers.GetInformer(ctx, &corev1.Secret{})
			return err
		}

		awaitConnection(t, pool, use(t, pool, "team", "demo", env.KubeConfig, limit), "more than the 1 MiB")
	})

	t.Run("cache", func(t *testing.T) {
		const limit = 1 << 20
		pool := newPool()
		user := use(t, pool, "team", "demo", env.KubeConfig, limit)
		awaitConnection(t, pool, user, "")
		large := func(name string) *corev1.ConfigMap {
			return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Data: map[string]string{"a": strings.Repeat("x", limit*2/3)}}
		}

		require.NoError(t, api.Create(t.Context(), large("first")))
		require.NoError(t, api.Create(t.Context(), large("second")))

		require.EventuallyWithT(t, func(c *assert.CollectT) {
			_, err := pool.Find(user)
			require.Regexp(c, "more than the 1 MiB|larger than the manager accepts", fmt.Sprint(err))
		}, time.Minute, 10*time.Millisecond)
		require.NoError(t, api.Delete(t.Context(), large("second")))
		awaitConnection(t, pool, user, "")
	})
}
