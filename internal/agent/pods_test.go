package agent

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/capn-provider/capn/internal/agentconfig"
	"github.com/capn-provider/capn/internal/names"
)

func TestContainerThatStopsAnsweringIsDownWhateverItsPodSays(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	component := agentconfig.Component{Pod: names.APIPod, Container: corev1.Container{
		Name: names.APIServer, Ports: []corev1.ContainerPort{{ContainerPort: int32(server.Listener.Addr().(*net.TCPAddr).Port)}},
	}}
	store := cache.NewStore(cache.MetaNamespaceKeyFunc)
	require.NoError(t, store.Add(&corev1.Pod{Status: corev1.PodStatus{
		PodIP: "127.0.0.1", ContainerStatuses: []corev1.ContainerStatus{{Name: names.APIServer, Ready: true}},
	}}))
	p := &pods{config: agentconfig.Config{Components: []agentconfig.Component{component}}, stores: map[string]cache.Store{names.APIPod: store}}
	require.True(t, p.observe(t.Context(), component).Status.Ready)
	require.True(t, p.apiServerUp())

	server.Close()

	assert.False(t, p.observe(t.Context(), component).Status.Ready)
	assert.False(t, p.apiServerUp(), "the report would not be sent to the endpoint")
}
