package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"
)

// A stream has stalled if it moves fewer than minBytes in stallTime.
const (
	minBytes  = 1 << 20
	stallTime = time.Minute
)

var errStalled = fmt.Errorf("less than %d MiB passed in %.0f seconds", minBytes>>20, stallTime.Seconds())

// pace watches one use of a store, and cancels it if it stalls.
type pace struct {
	clock clock.PassiveClock
	// atPeer is true while the stream waits for etcd or a volume, and not for the store.
	atPeer atomic.Bool
	// drained is true once a download is complete. Its reader may then take minutes to unpack it.
	drained atomic.Bool

	mu    sync.Mutex
	bytes int
	since time.Time
}

// errPeerStalled is errStalled where the store is not to blame.
var errPeerStalled = fmt.Errorf("the stream has stalled: %w", errStalled)

// watch returns a context that ends with errStalled or errPeerStalled as its cause, and a function that ends the watch.
func (s *Store) watch(ctx context.Context) (context.Context, *pace, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	p := &pace{clock: s.Clock, since: s.Clock.Now()}
	go func() {
		ticks := time.NewTicker(time.Second)
		defer ticks.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticks.C:
				if cause := p.stall(); cause != nil {
					cancel(cause)
				}
			}
		}
	}()
	return ctx, p, func() { cancel(nil) }
}

func (p *pace) stall() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.drained.Load() || p.clock.Since(p.since) < stallTime:
		return nil
	case p.atPeer.Load():
		return errPeerStalled
	}
	return errStalled
}

func (p *pace) add(bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bytes += bytes; p.bytes >= minBytes {
		p.bytes, p.since = 0, p.clock.Now()
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// fromPeer counts what etcd sends.
func (p *pace) fromPeer(in io.Reader) io.Reader {
	return readerFunc(func(buffer []byte) (int, error) {
		p.atPeer.Store(true)
		defer p.atPeer.Store(false)
		n, err := in.Read(buffer)
		p.add(n)
		return n, err
	})
}

// toStore counts an upload. The S3 client has it "read" each piece that was sent.
func (p *pace) toStore(total *atomic.Int64) io.Reader {
	return readerFunc(func(sent []byte) (int, error) {
		p.add(len(sent))
		total.Add(int64(len(sent)))
		return len(sent), nil
	})
}

// fromStore counts a download.
func (p *pace) fromStore(in io.Reader, total *atomic.Int64) io.Reader {
	return readerFunc(func(buffer []byte) (int, error) {
		p.atPeer.Store(false)
		defer p.atPeer.Store(true)
		n, err := in.Read(buffer)
		p.add(n)
		total.Add(int64(n))
		p.drained.Store(errors.Is(err, io.EOF))
		return n, err
	})
}

// Progress says how much has gone to the store and come from it. It may be called during a transfer.
func (s *Store) Progress() string {
	return fmt.Sprintf("%d MiB sent to the store, %d MiB read from it", s.sent.Load()>>20, s.received.Load()>>20)
}
