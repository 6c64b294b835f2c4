package backup

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
)

const (
	// partSize is the memory that an upload takes. S3 allows 10,000 parts, far more than etcd can fill.
	partSize = 8 << 20
	// maxAnswer bounds every answer but a backup itself. A page of a listing has at most 1,000 keys of maxKey bytes.
	maxAnswer = 4 << 20
	maxKey    = 1024
	// maxListed is ten times the most that a schedule can keep.
	maxListed = 10_000
	// keyTime is the format of the time in a backup's key.
	keyTime = "20060102T150405Z"
	// cleanUpTimeout is how long a store gets to remove what a failed upload has left.
	cleanUpTimeout = 5 * time.Second
)

// Every error of a Store wraps one of these or ErrOutsideFolder, unless the reader of a snapshot is its cause.
var (
	ErrStore    = errors.New("the store failed")
	ErrSnapshot = errors.New("etcd's snapshot failed")
	ErrUnusable = errors.New("the backup cannot be used")
)

// Store is a bucket, and the key that encrypts the backups in it.
type Store struct {
	// Clock tells when a stream has stalled.
	Clock clock.PassiveClock

	s3             *minio.Client
	bucket         string
	access         Access
	key            Key
	sent, received atomic.Int64
}

// boundedAnswers cuts off the answers that the S3 client would decode in memory, however long they are.
type boundedAnswers struct{ next http.RoundTripper }

func (b boundedAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := b.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if download := request.Method == http.MethodGet && request.URL.RawQuery == "" && answer.StatusCode == http.StatusOK; !download {
		answer.Body = http.MaxBytesReader(nil, answer.Body, maxAnswer)
	}
	return answer, nil
}

// Object returns the key of a backup in the bucket. That of a scheduled backup ends with the ID of the data, by which it is
// pruned.
func Object(prefix string, header Header, schedule, name string) string {
	folder, file := "manual", "-"+name
	if schedule != "" {
		folder, file = "schedules/"+schedule, "-"+header.DataID
	}
	return path.Join(prefix, header.Cluster, header.TenantID, folder, header.TakenAt.UTC().Format(keyTime)+file+".age")
}

// Save stores a backup, reads it back, and returns its size. It leaves no object that it has found to be unsound.
func (s *Store) Save(ctx context.Context, object string, header Header, snapshot io.Reader) (int64, error) {
	if err := s.access.check(object); err != nil {
		return 0, err
	}
	size, err := s.upload(ctx, object, header, snapshot)
	if err != nil {
		return 0, err
	}
	if _, err := s.Verify(ctx, object); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		_ = s.s3.RemoveObject(ctx, s.bucket, object, minio.RemoveObjectOptions{}) // the first failure says more
		return 0, err
	}
	return size, nil
}

func (s *Store) upload(ctx context.Context, object string, header Header, snapshot io.Reader) (int64, error) {
	ctx, pace, stop := s.watch(ctx)
	defer stop()
	encoded, encoder := io.Pipe()
	context.AfterFunc(ctx, func() { encoder.CloseWithError(ctx.Err()) }) // that ends a wait on either side of the pipe
	go func() {
		err := s.key.encode(encoder, header, pace.fromPeer(snapshot))
		if err != nil {
			err = fmt.Errorf("%w: %s", ErrSnapshot, err.Error()) // as text, or the client would take a cut stream for a short last part
		}
		encoder.CloseWithError(err)
	}()
	info, err := s.s3.PutObject(ctx, s.bucket, object, encoded, -1, minio.PutObjectOptions{
		PartSize: partSize, ContentType: "application/octet-stream", Progress: pace.toStore(&s.sent),
	})
	if err != nil && ctx.Err() != nil { // the client has tried to abort the upload, but with the context that has ended
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		_ = s.s3.RemoveIncompleteUpload(ctx, s.bucket, object) // the first failure says more
	}
	switch {
	case err == nil || errors.Is(err, ErrSnapshot):
		return info.Size, err
	case errors.Is(context.Cause(ctx), errPeerStalled):
		return 0, fmt.Errorf("%w: %w", ErrSnapshot, errPeerStalled)
	}
	return 0, s.failure(ctx, err)
}

// Verify reads a backup to its end to check that it is sound, and returns its header.
func (s *Store) Verify(ctx context.Context, object string) (Header, error) {
	header, _, err := s.Measure(ctx, object)
	return header, err
}

// Measure is like Verify, and also returns the size of the snapshot.
func (s *Store) Measure(ctx context.Context, object string) (header Header, bytes int64, err error) {
	header, err = s.Read(ctx, object, func(_ context.Context, snapshot io.Reader) (err error) {
		bytes, err = io.Copy(io.Discard, snapshot)
		return err
	})
	return header, bytes, err
}

// Read downloads a backup, calls use with its snapshot and returns its header. A failure to read it comes before use's own
// error, which is returned as it is. The context that use gets ends if the stream stalls.
func (s *Store) Read(ctx context.Context, object string, use func(ctx context.Context, snapshot io.Reader) error) (Header, error) {
	if err := s.access.check(object); err != nil {
		return Header{}, err
	}
	ctx, pace, stop := s.watch(ctx)
	defer stop()
	body, _, _, err := minio.Core{Client: s.s3}.GetObject(ctx, s.bucket, object, minio.GetObjectOptions{})
	if err != nil {
		return Header{}, s.failure(ctx, err)
	}
	defer body.Close() //nolint:errcheck // it is only read
	download := &watched{in: pace.fromStore(body, &s.received)}
	header, snapshot, err := s.key.decode(download)
	var useErr error
	if err == nil {
		content := &watched{in: snapshot}
		if useErr = use(ctx, content); content.failure() != nil {
			err = errDamaged
		}
	}
	switch {
	case useErr != nil && errors.Is(context.Cause(ctx), errPeerStalled):
		return header, errPeerStalled
	case download.failure() != nil || useErr != nil && errors.Is(context.Cause(ctx), errStalled):
		return header, s.failure(ctx, download.failure())
	case err != nil:
		return header, fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	return header, useErr
}

// Prune removes the oldest backups of the same schedule and data as newest until keep are left, but spares those in needed.
// It returns the backups that it has kept, and removes nothing unless newest is there.
func (s *Store) Prune(ctx context.Context, newest string, keep int, needed ...string) ([]string, error) {
	if err := s.access.check(newest); err != nil {
		return nil, err
	}
	ctx, pace, stop := s.watch(ctx)
	defer stop()
	kept, err := s.listUpTo(ctx, newest)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(kept, newest) {
		return nil, fmt.Errorf("%w: it does not list %s, so no older backup was removed", ErrStore, newest)
	}
	var spared []string
	for slices.Sort(kept); len(kept) > max(1, keep); kept = kept[1:] {
		if slices.Contains(needed, kept[0]) {
			spared = append(spared, kept[0])
		} else if err := s.s3.RemoveObject(ctx, s.bucket, kept[0], minio.RemoveObjectOptions{}); err != nil {
			return nil, s.failure(ctx, err)
		}
		pace.add(minBytes / 10) // ten removals in a minute are no stall
	}
	return append(spared, kept...), nil
}

// listUpTo returns newest, and the older backups of the same schedule and data.
func (s *Store) listUpTo(ctx context.Context, newest string) (objects []string, _ error) {
	_, ending, _ := strings.Cut(path.Base(newest), "-")
	folder, listed := path.Dir(newest)+"/", 0
	for item := range s.s3.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: folder}) {
		if item.Err != nil {
			return nil, s.failure(ctx, item.Err)
		}
		if listed++; listed > maxListed {
			return nil, fmt.Errorf("%w: it lists over %d objects in %s, so none was removed; delete those that you do not need", ErrStore, maxListed, folder)
		}
		if _, own, _ := strings.Cut(path.Base(item.Key), "-"); item.Key == newest || item.Key < newest && ending != "" && own == ending && len(item.Key) <= maxKey {
			objects = append(objects, item.Key)
		}
	}
	if ctx.Err() != nil { // the listing then ends as if it were complete
		return nil, s.failure(ctx, ctx.Err())
	}
	return objects, nil
}

// failure turns an error of the S3 client into an ErrStore with a remedy. It passes on no text of the answer, since whoever
// wrote the endpoint could read any server's answers that way.
func (s *Store) failure(ctx context.Context, err error) error {
	host := s.s3.EndpointURL().Host
	if errors.Is(context.Cause(ctx), errStalled) {
		return fmt.Errorf("%w: %s has stalled or never answers: %w; check the store, and the manager's network", ErrStore, host, errStalled)
	}
	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok {
		remedy := map[string]string{
			minio.NoSuchBucket: "the bucket does not exist; create it, or correct store.bucket",
			minio.NoSuchKey:    "the object does not exist; list the bucket for its key",
		}[answer.Code]
		if answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden {
			remedy = "it refuses the credentials; check the Secret of store.credentialsSecretName, and its rights in the bucket"
			if s.access.folders != nil {
				remedy = "it refuses the platform's identity; ask the operator to check that the manager has one, and its rights in the bucket"
			}
		}
		return fmt.Errorf("%w: %s answers %d for bucket %s: %s", ErrStore, host, answer.StatusCode, s.bucket, cmp.Or(remedy, "check store.endpoint and store.region"))
	}
	cause := "the answer was cut short, or is not S3's"
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		cause = "no connection can be made"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause = "its certificate is not trusted; a private CA goes in store.caBundle"
	}
	return fmt.Errorf("%w: %s does not answer (%s); check store.endpoint, and that the manager can reach it", ErrStore, host, cause)
}

// watched remembers why a stream broke. Whoever reads it may outlive the caller.
type watched struct {
	in  io.Reader
	err atomic.Pointer[error]
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.in.Read(p)
	if err != nil && err != io.EOF {
		w.err.Store(&err)
	}
	return n, err
}

func (w *watched) failure() error { return ptr.Deref(w.err.Load(), nil) }
