package syncer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/capn-provider/capn/internal/syncer/translate"
)

func TestRoutesAreRemovedWheneverAPredecessorMakesThemAgain(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, gatewayv1.Install(scheme))
	api := fake.NewClientBuilder().WithScheme(scheme).Build()
	super, again := side{Client: api, apiReader: api, unmetered: api}, requeueAfter(handoverInterval)
	during, after := time.Now().Add(time.Hour), time.Time{}

	assert.Equal(t, again, removeRoutes(t.Context(), super, "workloads", during))

	route := &gatewayv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: "workloads", Name: "web", Annotations: map[string]string{translate.OriginAnnotation: "default/web"}}}
	require.NoError(t, api.Create(t.Context(), route))
	assert.Equal(t, again, removeRoutes(t.Context(), super, "workloads", after))
	assert.True(t, apierrors.IsNotFound(api.Get(t.Context(), client.ObjectKeyFromObject(route), route)))

	assert.Equal(t, requeueAfter(withdrawnInterval), removeRoutes(t.Context(), super, "workloads", after))
}
