package controllers_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/names"
)

var ownKubeconfigs = infrav1.PolicyRules{SuperClusters: infrav1.SuperClusterPolicy{OwnKubeconfigs: true}}

func withOwnKubeconfig(t *testing.T, namespace, name string, data map[string][]byte) *fixture {
	create(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: data})
	return newCluster(t, namespace, name, placedBy(infrav1.SuperCluster{KubeconfigSecretRef: infrav1.SecretKeyReference{Name: name}}))
}

// internalService returns a kubeconfig for a server that is no Kubernetes API, and the count of its requests.
func internalService(t *testing.T) (map[string][]byte, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		http.Error(w, "confidential", http.StatusTeapot)
	}))
	t.Cleanup(server.Close)
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: server.URL, InsecureSkipTLSVerify: true}},
		Contexts: map[string]*clientcmdapi.Context{"c": {Cluster: "c"}}, CurrentContext: "c",
	})
	require.NoError(t, err)
	return map[string][]byte{"value": text}, &requests
}

func TestOwnKubeconfigNeedsThePolicysLeaveOnlyOnce(t *testing.T) {
	t.Parallel()
	namespace := namespaceWith(t, ownKubeconfigs)
	m := withOwnKubeconfig(t, namespace, "old", other.managerKubeconfig(t)).provision(t).addMachine(t).run(t)
	data, requests := internalService(t)

	super.setPolicy(t, namespace, infrav1.PolicyRules{})
	f := withOwnKubeconfig(t, namespace, "new", data)
	edit(t, f.nested, func() {
		metav1.SetMetaDataAnnotation(&f.nested.ObjectMeta, infrav1.OwnKubeconfigAnnotation, m.nested.Annotations[infrav1.OwnKubeconfigAnnotation])
	})

	awaitReason(t, f.nested, infrav1.SuperClusterNotAllowedReason, "superClusters.ownKubeconfigs")
	consistently(t, func() { require.Zero(t, requests.Load()) }, super.passesOver(f.nested))
	super.awaitCondition(t, m.nested, infrav1.WithinPolicyCondition, infrav1.ExceedsPolicyReason, "kubeconfigSecretRef")
	other.remove(t, m.pod(names.APIPod))
	m.run(t)

	remove(t, f.cluster, f.nested)
	awaitGone(t, f.nested)
}

func TestAnswerOfAnAuthorsServerIsNotQuoted(t *testing.T) {
	t.Parallel()
	data, _ := internalService(t)

	f := withOwnKubeconfig(t, newNamespace(t), "demo", data)

	awaitReason(t, f.nested, infrav1.SuperClusterUnreachableReason, "HTTP status 418")
	assert.NotContains(t, conditions.GetMessage(f.nested, infrav1.ReadyCondition), "confidential")
	remove(t, f.cluster, f.nested)
}

func TestNamespaceHasFewKubeconfigs(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	for i := range 4 {
		withOwnKubeconfig(t, namespace, fmt.Sprint("demo-", i), other.managerKubeconfig(t)).provision(t)
	}

	fifth := withOwnKubeconfig(t, namespace, "fifth", other.managerKubeconfig(t))

	awaitReason(t, fifth.nested, infrav1.InvalidConfigurationReason, "may use 4 kubeconfigs")
}

// With no Cluster, the first four are not connected. A manager that has just started finds running tenants that way too.
func TestNewTenantTakesNoConnectionFromOneThatHasYetToReconnect(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	for i := range 4 {
		name := fmt.Sprint("demo-", i)
		create(t, &infrav1.NestedCluster{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{infrav1.OwnKubeconfigAnnotation: "granted"}},
			Spec:       placedBy(infrav1.SuperCluster{KubeconfigSecretRef: infrav1.SecretKeyReference{Name: name}}),
		})
	}

	fifth := withOwnKubeconfig(t, namespace, "fifth", other.managerKubeconfig(t))

	awaitReason(t, fifth.nested, infrav1.InvalidConfigurationReason, "may use 4 kubeconfigs")
}

// It is not parallel, because the suite's other cluster can have only one registration.
func TestTenantChangesFromItsOwnKubeconfigToARegistration(t *testing.T) {
	m, secret := remoteTenant(t)
	pod := m.awaitPod(t, names.APIPod)
	r := super.register(t, other, m.nested.Namespace, "", 1)

	edit(t, m.nested, func() { m.nested.Spec.SuperCluster.Name = r.Name })
	remove(t, secret)

	awaitGone(t, secret)
	edit(t, m.nested, func() { m.nested.Spec.SuperCluster.KubeconfigSecretRef = infrav1.SecretKeyReference{} })
	awaitReason(t, m.nested, infrav1.ReadyReason)
	assert.Equal(t, pod.UID, m.awaitPod(t, names.APIPod).UID)
	other.remove(t, m.pod(names.APIPod))
	m.run(t)
}
