package supercluster_test

import (
	"context"
	"fmt"
	"net"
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
