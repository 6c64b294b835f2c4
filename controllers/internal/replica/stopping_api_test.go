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

func TestShutdownCountsOnlyIfAnAPIServerAnnouncesItAndStopsAnswering(t *testing.T) {
	const closed, silent, ready, stopping, unready = "closed", "silent", "ok", "[+]etcd ok\n[-]shutdown failed", "[-]etcd failed\n[+]shutdown ok"
	for name, tc := range map[string]struct {
		// answers are given in turn, and the last is repeated.
		answers []string
		want    bool
	}{
		"it shuts down":               {[]string{stopping, stopping, closed}, true},
		"the kubelet has not told it": {[]string{ready, closed}, false},
		"the tunnel is broken":        {[]string{closed}, false},
		"its requests go on":          {[]string{stopping}, false},
		"it hangs":                    {[]string{stopping, silent}, false},
		"it has another fault":        {[]string{unready, closed}, false},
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
				case ready:
				default:
					http.Error(w, answer, http.StatusInternalServerError)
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
