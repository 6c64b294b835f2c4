package netprobe

import (
	"context"
	"errors"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyANetworkThatClosesTheRightPortsPasses(t *testing.T) {
	const notEnforced, noControl = "NetworkPolicy is not enforced", "the port that the policies allow can"
	var controls atomic.Int32
	for name, c := range map[string]struct {
		reaches func(port uint16, age time.Duration) bool
		failure string
	}{
		"enforcing":      {func(port uint16, _ time.Duration) bool { return port == OpenPort }, ""},
		"open at first":  {func(port uint16, age time.Duration) bool { return port == OpenPort || age < 50*time.Second }, ""},
		"shut at first":  {func(port uint16, age time.Duration) bool { return port == OpenPort && age > 50*time.Second }, ""},
		"open":           {func(uint16, time.Duration) bool { return true }, notEnforced},
		"only ingress":   {func(port uint16, _ time.Duration) bool { return port != NoIngressPort }, notEnforced + " for egress"},
		"only egress":    {func(port uint16, _ time.Duration) bool { return port != NoEgressPort }, notEnforced + " for ingress"},
		"broken":         {func(uint16, time.Duration) bool { return false }, noControl},
		"late server":    {func(_ uint16, age time.Duration) bool { return age > 10*time.Second }, notEnforced},
		"losing packets": {func(port uint16, age time.Duration) bool { return port == OpenPort || age%(3*pause) == 0 }, notEnforced},
		"dying server":   {func(port uint16, _ time.Duration) bool { return port == OpenPort && controls.Add(1) < 2*agreeingRounds }, noControl},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()

				err := check(t.Context(), func(port uint16) error {
					if c.reaches(port, time.Since(start)) {
						return nil
					}
					return errors.New("connection refused")
				})

				if c.failure == "" {
					require.NoError(t, err)
				} else {
					require.ErrorContains(t, err, c.failure)
					assert.Equal(t, c.failure != noControl, errors.Is(err, ErrNotEnforced))
				}
			})
		})
	}
}

func TestStoppedClientReportsNoEnforcement(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()

	require.ErrorIs(t, Check(ctx, netip.MustParseAddr("127.0.0.1")), context.Canceled)
}

func TestServerAnswersOnEveryPort(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- Serve(ctx, "127.0.0.1") }()

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		for _, port := range []uint16{OpenPort, NoIngressPort, NoEgressPort} {
			require.NoError(c, dial(ctx, netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), port)))
		}
	}, time.Minute, 10*time.Millisecond)

	stop()
	require.NoError(t, <-ended)
}
