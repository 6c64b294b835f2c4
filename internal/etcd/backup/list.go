package backup

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// Listed is what the key of a stored backup says of it.
type Listed struct {
	// Cluster is "namespace/name".
	Cluster  string    `json:"cluster"`
	TenantID string    `json:"tenantID"`
	TakenAt  time.Time `json:"takenAt"`
	Bytes    int64     `json:"bytes"`
	Object   string    `json:"object"`
}

// objectKey matches what Object returns, and no key with a control character.
var objectKey = regexp.MustCompile(`^(?:\PC*/)?([-a-z0-9]+/[-.a-z0-9]+)/([-a-z0-9]+)/(?:manual|schedules/[-.a-z0-9]+)/(\d{8}T\d{6}Z)-\PC*\.age$`)

// List returns the backups in a folder of the bucket, by Cluster and then oldest first. It opens none, so it needs no key.
func (s *Store) List(ctx context.Context, folder string) ([]Listed, error) {
	if folder = strings.Trim(folder, "/"); folder != "" {
		folder += "/"
	}
	if err := s.access.check(folder + "any"); err != nil {
		return nil, err
	}
	all := []Listed{}
	for item := range s.s3.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: folder, Recursive: true}) {
		if item.Err != nil {
			return nil, s.failure(ctx, item.Err)
		}
		if parts := objectKey.FindStringSubmatch(item.Key); parts != nil {
			if taken, err := time.Parse(keyTime, parts[3]); err == nil {
				all = append(all, Listed{Cluster: parts[1], TenantID: parts[2], TakenAt: taken, Bytes: item.Size, Object: item.Key})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Listed) int { return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), a.TakenAt.Compare(b.TakenAt)) })
	return all, ctx.Err() // a listing that is cut off ends as if it were complete
}
