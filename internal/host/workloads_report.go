package host

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/policy"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// reported returns what the syncer says under one key of its report, or the zero value if it says nothing.
func reported[T any](ctx context.Context, w Workloads, key string) (value T, _ error) {
	report, err := objects.Find(ctx, &corev1.ConfigMap{}, w.key(translate.Report), w.Client)
	if report == nil || report.Data[key] == "" {
		return value, err
	}
	err = json.Unmarshal([]byte(report.Data[key]), &value)
	return value, describe("decoding", report, err)
}

// SyncersProblems returns what the syncer has found among the tenant's copies that the policy would not allow now.
func (w Workloads) SyncersProblems(ctx context.Context) ([]policy.Problem, error) {
	return reported[[]policy.Problem](ctx, w, translate.ProblemsKey)
}

// OffersReport returns what the syncer has made of the policy's offers.
func (w Workloads) OffersReport(ctx context.Context) (translate.OffersReport, error) {
	return reported[translate.OffersReport](ctx, w, translate.OffersKey)
}
