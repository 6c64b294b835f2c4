// Package requeue decides when an object is reconciled again.
//
// A step of a reconciliation returns an outcome, which is one of four things: nil, to go on with the next step; a
// *health.Finding, which says in a condition why the object must wait, or has nothing left to do;
// ErrTryAgain or a conflict, which asks for another reconciliation and reports nothing; or any other error, which
// controller-runtime logs and retries. Comments call one reconciliation a pass.
package requeue

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capn-provider/capn/internal/host/health"
)

// How long to wait for something that no watch reports.
const (
	// Prompt is for a wait of a fraction of a second that holds up a machine's start.
	Prompt = 100 * time.Millisecond
	// Fast is for waits that are part of a tenant's start, or of its downtime.
	Fast = 500 * time.Millisecond
	// ForProgress is for work that is under way, and takes seconds.
	ForProgress = time.Second
	// ForController is for something that another controller, or a kubelet, has yet to do.
	ForController = 2 * time.Second
	// ForStartup is for a pod or a server that is starting, or that keeps failing.
	ForStartup = 5 * time.Second
	// ForUser is for something that a person may have to put right.
	ForUser = 15 * time.Second
	// Idle is for a state that may last for months, and whose end a watch reports.
	Idle = 5 * time.Minute
)

// ErrTryAgain asks for another pass soon, and leaves the conditions as they are.
var ErrTryAgain = errors.New("something that this step depends on is changing")

// IsTryAgain reports whether the outcome only asks for another pass, because something else was changed first.
func IsTryAgain(outcome error) bool {
	return errors.Is(outcome, ErrTryAgain) || apierrors.IsConflict(outcome)
}

// IsWait reports whether the outcome is a finding or asks for another pass. Neither is an error to log.
func IsWait(outcome error) bool {
	return health.AsFinding(outcome) != nil || IsTryAgain(outcome)
}

// For turns the outcome of work that has no condition into the result of a reconciliation.
func For(outcome error) (ctrl.Result, error) {
	if finding := health.AsFinding(outcome); finding != nil {
		return ctrl.Result{RequeueAfter: finding.Recheck}, nil
	}
	if IsTryAgain(outcome) {
		return ctrl.Result{RequeueAfter: Fast}, nil
	}
	return ctrl.Result{}, outcome
}

// At returns a result that asks for a pass at the given time, or soon if that time is past.
func At(when, now time.Time) ctrl.Result {
	return ctrl.Result{RequeueAfter: max(Fast, when.Sub(now))}
}

// Gravest combines the outcomes of steps that all ran. Without an error among them, it returns the first wait.
// Otherwise it returns the errors, with the findings as mere text: an error that wrapped a wait would pass for that wait.
func Gravest(outcomes ...error) error {
	outcomes = slices.DeleteFunc(slices.Clone(outcomes), func(outcome error) bool { return outcome == nil })
	if len(outcomes) == 0 {
		return nil
	}
	var errs, findings []error
	for _, outcome := range outcomes {
		if !IsWait(outcome) {
			errs = append(errs, outcome)
		} else if finding := health.AsFinding(outcome); finding != nil {
			findings = append(findings, errors.New(finding.Message))
		}
	}
	if len(errs) == 0 {
		return outcomes[0]
	}
	return errors.Join(slices.Concat(errs, findings)...)
}
