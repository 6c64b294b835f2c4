package phases_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/capn-provider/capn/internal/kubeadm/phases"
	"github.com/capn-provider/capn/internal/names"
)

func TestTenantsListsAreReadInPages(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "100", r.URL.Query().Get("limit"))
		page := corev1.NodeList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}}
		if r.URL.Query().Has("continue") {
			page.Items = []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "last"}, Spec: corev1.NodeSpec{ProviderID: names.ProviderID("tenant", "last")}}}
		} else {
			page.Continue = "more"
		}
		w.Header().Set("Content-Type", "application/json")
		assert.NoError(t, json.NewEncoder(w).Encode(page))
	}))
	defer server.Close()

	found, err := phases.MachineNodes(t.Context(), kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}), "tenant")

	require.NoError(t, err)
	assert.NotEmpty(t, found, "the Node is on the second page")
}
