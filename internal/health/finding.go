// Package health explains a machine's state to someone who has only kubectl describe.
// Pods, the volume and their events go in; a reason and a message come out.
package health

import (
	"fmt"
	"time"
)

// Finding is why an object is not ready. As an error it ends a reconciliation without a retry loop.
type Finding struct {
	Reason  string
	Message string
	// Fault is true if waiting alone is unlikely to help.
	Fault bool
	// Unknown is true if the manager could not look.
	Unknown bool
	// Settled is true of an outcome that is no problem, and that needs saying.
	Settled bool
	// Recheck is when to look again, for things that no watch reports.
	Recheck time.Duration
	// Log is the last output of a failed container.
	Log string
}

func (f *Finding) Error() string { return f.Message }

// Waiting is a finding that time should resolve.
func Waiting(reason, format string, args ...any) *Finding {
	return &Finding{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Fault is a finding that a person should see.
func Fault(reason, format string, args ...any) *Finding {
	return &Finding{Reason: reason, Message: fmt.Sprintf(format, args...), Fault: true}
}

// Done is a finding of an object that is ready.
func Done(reason, message string) *Finding {
	return &Finding{Reason: reason, Message: message, Settled: true}
}

// Unseen marks the finding as Unknown.
func (f *Finding) Unseen() *Finding {
	f.Unknown = true
	return f
}

// After sets when to look again.
func (f *Finding) After(d time.Duration) *Finding {
	f.Recheck = d
	return f
}
