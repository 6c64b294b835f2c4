package replica

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func TestShutdownCountsOnlyIfAnUnreadyAPIServerStopsAnswering(t *testing.T) {
	const closed, silent, ready, unready = -1, -2, http.StatusOK, http.StatusInternalServerError
	for name, tc := range map[string]struct {
		// answers are given in turn, and the last is repeated.
		answers []int
		want    bool
	}{
		"it shuts down":                 {[]int{unready, unready, closed}, true},
		"the kubelet has not told it":   {[]int{ready, closed}, false},
		"the tunnel is broken":          {[]int{closed}, false},
		"its requests go on":            {[]int{unready}, false},
		"it hangs":                      {[]int{unready, silent}, false},
		"it was only unready for a bit": {[]int{unready, ready, closed}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var asked atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch answer := tc.answers[min(int(asked.Add(1)), len(tc.answers))-1]; answer {
				case closed:
					panic(http.ErrAbortHandler)
				case silent:
					<-r.Context().Done()
				default:
					w.WriteHeader(answer)
				}
			}))
			defer server.Close()
			api, err := kubernetes.NewForConfig(&rest.Config{Host: server.URL, QPS: -1})
			require.NoError(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), followShutdownFor)
			defer cancel()

			assert.Equal(t, tc.want, followShutdown(ctx, api) == nil)
		})
	}
}
