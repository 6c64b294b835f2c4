//go:build slow

package stories

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestCloneRunsBesideItsOriginal(t *testing.T) {
	t.Parallel()
	original := story.NewTenant(t, "original", 4).WithWorkers(t, 1, story.Version)
	bucket := original.StartBucket(t)
	original.AdmitOutsiders(t)
	startWeb(t, original, "first")
	original.Kubectl(t, "expose", "deployment", "web", "--name=public", "--type=NodePort", "--port=80", "--target-port=8080")
	require.NoError(t, original.Client.Create(t.Context(), bucket.Secret(original.Namespace, "store", "right")))
	backup := backUp(t, original, "whole", bucket.Store, infrav1.ReadyReason)
	containers, allocated, pods := original.WorkloadContainers(t), allocationsOf(t, original), runningPodsOf(t, original)

	clone := story.NewTenant(t, "clone", 0).WithWorkers(t, 1, story.Version)
	clone.NestedCluster.Spec.InitialRestore = "copy"
	require.NoError(t, clone.Client.Create(t.Context(), bucket.Secret(clone.Namespace, "store", "right")))
	clone.AdmitOutsiders(t)
	clone.Create(t)
	restore := requestRestore(t, clone, "copy", infrav1.NestedRestoreSpec{Stored: &infrav1.StoredBackup{Store: bucket.Store, Object: backup.Status.Object}})
	clone.AwaitCondition(t, restore, infrav1.ReadyCondition, infrav1.ReadyReason)
	clone.Login(t)
	assert.Empty(t, runningPodsOf(t, clone).Intersection(pods), "the original's pods do not run in the clone")

	// The bare pod client does not come back by itself. Its manifest also gives the clone a page of its own.
	clone.ConvergeWorkers(t)
	clone.Apply(t, strings.ReplaceAll(webManifests, "GREETING", "second"))
	clone.Kubectl(t, "rollout", "restart", "deployment", "web")
	awaitPage(t, clone, "web/greeting", "second")
	own := allocationsOf(t, clone)
	assert.Len(t, own, len(allocated))
	assert.Empty(t, own.Intersection(allocated))
	clone.Await(t, "^second$", "exec", "client", "--", "sh", "-c", "timeout 5 wget -qO- http://$PUBLIC_SERVICE_HOST/greeting")
	for tenant, greeting := range map[*story.Tenant]string{original: "first", clone: "second"} {
		port := tenant.Kubectl(t, "get", "service", "public", "-o", "jsonpath={.spec.ports[0].nodePort}")
		story.Eventually(t, "the node port of "+tenant.Name+" answers", func(c *assert.CollectT) {
			require.Equal(c, greeting, get(c, tenant.Sandbox.NodeIP()+":"+port+"/greeting"))
		})
	}

	awaitPage(t, original, "web/greeting", "first")
	assert.Equal(t, containers, original.WorkloadContainers(t))
	assert.Equal(t, allocated, allocationsOf(t, original))
	requireStranger(t, clone, original)
	requireStranger(t, original, clone)
}

// allocationsOf returns the addresses and node ports of all the tenant's Services.
func allocationsOf(t *testing.T, tenant *story.Tenant) sets.Set[string] {
	services, err := tenant.API.CoreV1().Services("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	all := sets.New[string]()
	for _, service := range services.Items {
		all = all.Union(translate.Allocations(&service))
	}
	return all
}

// runningPodsOf identifies the pods that the tenant lists as Running.
func runningPodsOf(t *testing.T, tenant *story.Tenant) sets.Set[string] {
	pods, err := tenant.API.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=" + string(corev1.PodRunning)})
	require.NoError(t, err)
	all := sets.New[string]()
	for _, pod := range pods.Items {
		all.Insert(pod.Name + " " + string(pod.UID))
	}
	return all
}

// requireStranger checks that one tenant's client certificate and token work there, and not in the other.
func requireStranger(t *testing.T, from, to *story.Tenant) {
	t.Helper()
	token := from.Token(t)
	for name, present := range map[string]func(*rest.Config){
		"certificate": func(config *rest.Config) { config.CertData, config.KeyData = from.Config.CertData, from.Config.KeyData },
		"token":       func(config *rest.Config) { config.BearerToken = token },
	} {
		// Discovery is open to every user that the server knows, and to no other.
		ask := func(tenant *story.Tenant) error {
			config := rest.AnonymousClientConfig(tenant.Config)
			present(config)
			api, err := kubernetes.NewForConfig(config)
			require.NoError(t, err)
			return api.Discovery().RESTClient().Get().AbsPath("/api").Do(t.Context()).Error()
		}
		require.NoError(t, ask(from), name)
		err := ask(to)
		require.True(t, apierrors.IsUnauthorized(err), "the %s of %s in %s: %v", name, from.Name, to.Name, err)
	}
}
