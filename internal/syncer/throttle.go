package syncer

import (
	"fmt"
	"net/http"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

const (
	// bytesPerRequest is how much of a body counts as one more request. An ordinary pod has less. Each write stays in etcd
	// until the next compaction, so the bytes matter as much as the requests.
	bytesPerRequest = 4 << 10
	// burstSeconds is for how long a quiet tenant can save up requests. At the built-in rate that is enough for a thousand
	// pods and their tokens.
	burstSeconds = 30
)

// throttled returns a configuration whose clients all share one rate of requests. A rest.Config's own QPS would apply to
// each kind apart, and knows nothing of sizes.
func throttled(config *rest.Config, perSecond int32) *rest.Config {
	limiter := flowcontrol.NewTokenBucketRateLimiter(float32(perSecond), int(perSecond)*burstSeconds)
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return throttle{limiter, next} })
	return config
}

type throttle struct {
	limiter flowcontrol.RateLimiter
	next    http.RoundTripper
}

// RoundTrip waits for a large write's turns one at a time, so that small requests get theirs in between.
func (t throttle) RoundTrip(request *http.Request) (*http.Response, error) {
	for range 1 + max(0, request.ContentLength)/bytesPerRequest {
		if err := t.limiter.Wait(request.Context()); err != nil {
			if request.Body != nil {
				_ = request.Body.Close() // it is in memory
			}
			return nil, fmt.Errorf("waiting for a turn within the operator's workloads.syncer.requestsPerSecond: %w", err)
		}
	}
	return t.next.RoundTrip(request)
}
