// Package etcddata rewrites the data on an etcd volume. A snapshot goes in; a member directory comes out, first beside
// the live one and then in its place. Each step can be repeated after a crash.
package etcddata

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.uber.org/zap"

	"github.com/capn-provider/capn/internal/volumesync"
)

const (
	memberDir = "member"
	// workDir holds a directory for the Plan that is staged, and in that its memberDir until the swap.
	workDir = "restore"
	// formerDir is what the last swap replaced. It stays until the next restore.
	formerDir = "before-restore"
)

// Plan is one member's part in one restore.
type Plan struct {
	// ID is the same for all members, and tells the restored cluster from every other.
	ID      string `json:"id"`
	Name    string `json:"name"`
	PeerURL string `json:"peerURL"`
	Peers   string `json:"peers"`
	// Bump is added to the snapshot's revision. All earlier revisions count as compacted, so that watchers list anew.
	Bump uint64 `json:"bump"`
}

// Volume is the directory at which an etcd volume is mounted.
type Volume string

func (v Volume) path(elements ...string) string {
	return filepath.Join(string(v), filepath.Join(elements...))
}

func (v Volume) has(elements ...string) (bool, error) {
	_, err := os.Stat(v.path(elements...))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Staged is true from when Stage has succeeded, also after the swap.
func (v Volume) Staged(plan Plan) (bool, error) { return v.has(workDir, plan.ID) }

// Stage leaves the live data alone, and nothing behind if it fails.
func (v Volume) Stage(plan Plan, in io.Reader) (err error) {
	unlock, err := v.alone()
	if err != nil {
		return err
	}
	defer unlock()
	if staged, err := v.Staged(plan); staged || err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(v.path(workDir)))
		}
	}()
	if err := errors.Join(os.RemoveAll(v.path(workDir)), v.dropFormer(), os.Mkdir(v.path(workDir), 0o700)); err != nil {
		return err
	}
	file, err := os.Create(v.path(workDir, "snapshot"))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, in)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	err = snapshot.NewV3(zap.NewNop()).Restore(snapshot.RestoreConfig{
		SnapshotPath: file.Name(), OutputDataDir: v.path(workDir, "partial"),
		Name: plan.Name, PeerURLs: []string{plan.PeerURL}, InitialCluster: plan.Peers, InitialClusterToken: plan.ID,
		RevisionBump: plan.Bump, MarkCompacted: true,
	})
	if err := errors.Join(err, os.Remove(file.Name())); err != nil {
		return fmt.Errorf("unpacking the snapshot: %w", err)
	}
	if err := v.flush(filepath.Join(workDir, "partial", memberDir, "snap"), filepath.Join(workDir, "partial", memberDir), filepath.Join(workDir, "partial")); err != nil {
		return err
	}
	return v.move(filepath.Join(workDir, "partial"), filepath.Join(workDir, plan.ID))
}

// dropFormer makes room, unless a swap that was cut short has left no other data.
func (v Volume) dropFormer() error {
	if live, err := v.has(memberDir, "wal"); !live {
		return err
	}
	return os.RemoveAll(v.path(formerDir))
}

// Swap puts the staged data in place. It fails while etcd runs.
func (v Volume) Swap(plan Plan) error {
	unlock, err := v.alone()
	if err != nil {
		return err
	}
	defer unlock()
	staged := filepath.Join(workDir, plan.ID, memberDir)
	if begun, err := v.Staged(plan); !begun {
		return errors.Join(errors.New("nothing is staged"), err)
	}
	if waiting, err := v.has(staged); !waiting {
		return err
	}
	if lock, err := volumesync.LockOutEtcd(string(v)); err == nil {
		defer lock.Close() //nolint:errcheck // the lock ends with the process too
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	present, presentErr := v.has(memberDir)
	former, err := v.has(formerDir)
	if err = errors.Join(presentErr, err); err == nil && former {
		// The data is aside already, and this is what an etcd has left that refused to start empty.
		err = os.RemoveAll(v.path(memberDir))
	} else if err == nil && present {
		err = v.move(memberDir, formerDir)
	}
	if err != nil {
		return err
	}
	return v.move(staged, memberDir)
}

// Discard removes what was staged.
func (v Volume) Discard() error { return os.RemoveAll(v.path(workDir)) }

// alone shuts out the command of a manager that has died, which may still be at work.
func (v Volume) alone() (unlock func(), _ error) {
	lock := flock.New(v.path(".restoring"))
	if locked, err := lock.TryLock(); !locked {
		return nil, errors.Join(errors.New("an earlier attempt is still running"), err)
	}
	return func() { _ = lock.Close() }, nil
}

func (v Volume) move(from, to string) error {
	if err := os.Rename(v.path(from), v.path(to)); err != nil {
		return err
	}
	return v.flush(filepath.Dir(from), filepath.Dir(to), ".")
}

func (v Volume) flush(dirs ...string) error {
	for _, name := range dirs {
		dir, err := os.Open(v.path(name))
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}
