package sandbox

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Down removes a sandbox, however far its `up` got. It is not an error if there is none.
func Down(ctx context.Context, name string, progress *log.Logger) error {
	if err := checkRoot(); err != nil {
		return err
	}
	unlock, err := lock(ctx, progress)
	if err != nil {
		return err
	}
	defer unlock()
	s, err := load(name)
	if err != nil {
		return err
	}
	if err := s.remove(ctx); err != nil {
		return err
	}
	progress.Printf("sandbox %s is down", name)
	return nil
}

func (s *Sandbox) remove(ctx context.Context) error {
	nodes := s.nodes()
	for _, w := range s.workers() {
		nodes = append(nodes, w.node)
	}
	for _, n := range nodes {
		if err := n.stop(ctx); err != nil {
			return err
		}
	}
	if err := s.hub().halt(ctx); err != nil {
		return err
	}
	if err := os.RemoveAll(s.Dir()); err != nil {
		return fmt.Errorf("removing the state of sandbox %s: %w", s.Name, err)
	}
	_ = os.Remove(stateRoot) // It stays while another sandbox is in it.
	return nil
}

// lock makes every `up` and `down` on the machine take turns, since sandboxes choose subnets and link to each other.
// It locks a directory that is there anyway, so as to leave no file behind.
func lock(ctx context.Context, progress *log.Logger) (unlock func(), err error) {
	dir, err := os.Open(filepath.Dir(stateRoot))
	if err != nil {
		return nil, fmt.Errorf("locking the sandboxes: %w", err)
	}
	unlock = func() { _ = dir.Close() }
	try := func(context.Context) error { return syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }
	if try(ctx) != nil {
		progress.Print("waiting for another `sandbox up` or `sandbox down`")
		if err := poll(ctx, time.Hour, "the lock on "+dir.Name(), try); err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}
