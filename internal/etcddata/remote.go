package etcddata

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/podexec"
)

// Command is the subcommand of capn volume that calls Serve.
const Command = "edit"

// An Action is a method of Volume.
type Action string

// The actions.
const (
	Staged    Action = "staged"
	Stage     Action = "stage"
	Swap      Action = "swap"
	Discard   Action = "discard"
	CheckData Action = "check-data"
	CommitLog Action = "commit-log"
)

// Serve takes an action with a Plan in JSON, and prints its answer. An exit code would not do: client-go reports success
// when a stream ends without one.
func (v Volume) Serve(action Action, planJSON string, in io.Reader, out io.Writer) error {
	var plan Plan
	err := json.Unmarshal([]byte(planJSON), &plan)
	if err != nil {
		return err
	}
	answer := true
	switch action {
	case Staged:
		answer, err = v.Staged(plan)
	case Stage:
		err = v.Stage(plan, in)
	case Swap:
		err = v.Swap(plan)
	case Discard:
		err = v.Discard()
	case CheckData:
		err = v.CheckData()
	case CommitLog:
		err = v.CommitLog()
	default:
		err = errors.ErrUnsupported
	}
	if err == nil {
		_, err = fmt.Fprint(out, answer)
	}
	return err
}

// Remote is a Volume that a pod has mounted.
type Remote struct {
	Exec podexec.Runner
	Pod  client.ObjectKey
}

// Do has the pod Serve an action, with in as its input unless that is nil.
func (r Remote) Do(ctx context.Context, action Action, plan Plan, in io.Reader) (bool, error) {
	text, err := json.Marshal(plan)
	if err != nil {
		return false, err
	}
	if in == nil {
		in = strings.NewReader("")
	}
	var answer strings.Builder
	if err := r.Exec(ctx, r.Pod, []string{names.Program, names.VolumePod, Command, string(action), string(text)}, in, &answer); err != nil {
		return false, err
	}
	yes, err := strconv.ParseBool(answer.String())
	if err != nil {
		return false, fmt.Errorf("the stream to pod %s ended before its answer", r.Pod.Name)
	}
	return yes, nil
}
