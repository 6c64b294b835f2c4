package syncer

import (
	"bytes"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/rest"
)

type accepting struct{}

func (accepting) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestAllClientsShareOneRateInWhichALargeWriteCountsAsSeveral(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := throttled(&rest.Config{}, 10)
		// send uses a client of its own, and returns the seconds that it waited.
		send := func(size int) float64 {
			began := time.Now()
			request, err := http.NewRequest(http.MethodPut, "https://127.0.0.1", bytes.NewReader(make([]byte, size)))
			if assert.NoError(t, err) {
				_, err = config.WrapTransport(accepting{}).RoundTrip(request)
				assert.NoError(t, err)
			}
			return time.Since(began).Seconds()
		}

		for range 10 * burstSeconds {
			assert.Zero(t, send(0))
		}
		assert.InDelta(t, 0.1, send(0), 0.01)
		large := make(chan float64)
		go func() { large <- send(400 << 10) }()
		synctest.Wait()
		assert.InDelta(t, 0.2, send(0), 0.01, "a small request does not wait for a large one")
		assert.InDelta(t, 10.2, <-large, 0.01)
	})
}
