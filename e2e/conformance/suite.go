// Package conformance runs Kubernetes' own conformance suite. A kubeconfig goes in; a log, a JUnit report and the names
// of the tests that passed and failed come out.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// Total is how many conformance tests the sandbox's version of Kubernetes has.
const Total = 424

// quotaFiller is a test that creates 200 Services, which is a tenant's whole quota under the built-in policy. It runs last and
// alone, since any test beside it would be refused its own Service.
const quotaFiller = "Service endpoints latency should not be very high"

const progressInterval = 30 * time.Second

// Suite is one run.
type Suite struct {
	// Programs has e2e.test and ginkgo.
	Programs   tools.Programs
	Kubeconfig string
	// Focus, if set, is a regular expression that narrows the run to the tests whose names match.
	Focus string
	// Processes is how many tests run at once. Those that need the cluster to themselves run last, one by one.
	Processes int
	// Dir is emptied, and receives e2e.log, junit_01.xml and junit_latency_01.xml.
	Dir string
	// Progress gets a count of the tests that have ended at intervals, and the name of each that fails.
	Progress func(line string)
}

// Run runs the suite. A test that fails is in the results, and is no error.
func (s Suite) Run(ctx context.Context) (Results, error) {
	wanted, err := regexp.MatchString(s.Focus, quotaFiller)
	if err != nil {
		return Results{}, fmt.Errorf("the focus: %w", err)
	}
	if err := errors.Join(os.RemoveAll(s.Dir), os.MkdirAll(s.Dir, 0o755)); err != nil {
		return Results{}, err
	}
	log, err := os.Create(filepath.Join(s.Dir, "e2e.log"))
	if err != nil {
		return Results{}, err
	}
	defer func() { _ = log.Close() }()
	var reporting sync.WaitGroup
	defer reporting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reporting.Go(func() { s.showProgress(ctx, log.Name()) })

	results, err := s.pass(ctx, log, "", "--focus="+s.Focus, "--skip="+quotaFiller)
	if err != nil || !wanted {
		return results, err
	}
	last, err := s.pass(ctx, log, "latency_", "--focus="+quotaFiller)
	return Results{Passed: append(results.Passed, last.Passed...), Failed: append(results.Failed, last.Failed...)}, err
}

// pass runs the tests that Ginkgo's flags select, and reads the report whose name has the prefix.
func (s Suite) pass(ctx context.Context, log *os.File, prefix string, flags ...string) (Results, error) {
	cmd := exec.CommandContext(ctx, s.Programs["ginkgo"], slices.Concat(flags, []string{
		"--no-color", "--silence-skips", "--timeout=3h", "--procs=" + strconv.Itoa(s.Processes), "--label-filter=Conformance", s.Programs["e2e.test"], "--",
		"--provider=skeleton", "--kubeconfig=" + s.Kubeconfig, "--report-dir=" + s.Dir, "--report-prefix=" + prefix, "--disable-log-dump",
	})...)
	cmd.Stdout, cmd.Stderr = log, log
	runErr := cmd.Run()
	report, err := os.ReadFile(filepath.Join(s.Dir, "junit_"+prefix+"01.xml"))
	if err != nil {
		return Results{}, fmt.Errorf("the suite wrote no report; see %s: %w", log.Name(), errors.Join(runErr, err))
	}
	return ReadJUnit(report)
}

// showProgress reports from the log until ctx ends.
func (s Suite) showProgress(ctx context.Context, log string) {
	began, named := time.Now(), 0
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressInterval):
		}
		text, _ := os.ReadFile(log) // the report decides, and not this
		ended, failed := ReadProgress(text)
		for ; named < len(failed); named++ {
			s.Progress("FAILED " + failed[named])
		}
		s.Progress(fmt.Sprintf("after %s, %d tests have ended, and %d of them failed", time.Since(began).Round(time.Second), ended, len(failed)))
	}
}
