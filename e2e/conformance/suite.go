// Package conformance runs Kubernetes' own conformance suite. A kubeconfig goes in; a log, a JUnit report and the names
// of the tests that passed and failed come out.
package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

// Total is how many conformance tests the sandbox's version of Kubernetes has.
const Total = 424

// Suite is one run.
type Suite struct {
	// Programs has e2e.test and ginkgo.
	Programs   tools.Programs
	Kubeconfig string
	// Focus, if set, is a regular expression that narrows the run to the tests whose names match.
	Focus string
	// Processes is how many tests run at once. Those that need the cluster to themselves run last, one by one.
	Processes int
	// Dir is emptied, and receives e2e.log and junit_01.xml.
	Dir string
	// Progress gets a line for each test that has ended.
	Progress func(line string)
}

// Run runs the suite. A test that fails is in the results, and is no error.
func (s Suite) Run(ctx context.Context) (Results, error) {
	if err := errors.Join(os.RemoveAll(s.Dir), os.MkdirAll(s.Dir, 0o755)); err != nil {
		return Results{}, err
	}
	log, err := os.Create(filepath.Join(s.Dir, "e2e.log"))
	if err != nil {
		return Results{}, err
	}
	defer func() { _ = log.Close() }()
	progress := httptest.NewServer(s.showProgress())
	defer progress.Close()

	cmd := exec.CommandContext(ctx, s.Programs["ginkgo"], "--no-color", "--silence-skips", "--timeout=3h", "--procs="+strconv.Itoa(s.Processes),
		"--label-filter=Conformance", "--focus="+s.Focus, s.Programs["e2e.test"], "--",
		"--provider=skeleton", "--kubeconfig="+s.Kubeconfig, "--report-dir="+s.Dir, "--disable-log-dump", "--progress-report-url="+progress.URL)
	cmd.Stdout, cmd.Stderr = log, log
	runErr := cmd.Run()
	report, err := os.ReadFile(filepath.Join(s.Dir, "junit_01.xml"))
	if err != nil {
		return Results{}, fmt.Errorf("the suite wrote no report; see %s: %w", log.Name(), errors.Join(runErr, err))
	}
	return ReadJUnit(report)
}

// showProgress receives what each of the suite's processes posts after a test.
func (s Suite) showProgress() http.HandlerFunc {
	var ended atomic.Int32
	began := time.Now()
	return func(_ http.ResponseWriter, request *http.Request) {
		var update struct {
			Message string `json:"msg"`
		}
		_ = json.NewDecoder(request.Body).Decode(&update) // the report decides, and not these
		if strings.HasPrefix(update.Message, "PASSED") || strings.HasPrefix(update.Message, "FAILED") {
			s.Progress(fmt.Sprintf("%3d  %6s  %s", ended.Add(1), time.Since(began).Round(time.Second), update.Message))
		}
	}
}
