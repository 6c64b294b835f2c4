package conformance_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capn-provider/capn/e2e/conformance"
)

func TestOnlyListedTestsMayFail(t *testing.T) {
	results, err := conformance.ReadJUnit([]byte(`<testsuites><testsuite>
		<testcase name="[SynchronizedBeforeSuite]" status="passed"/>
		<testcase name="[SynchronizedAfterSuite]" status="failed"/>
		<testcase name="[It] [sig-node] Pods run [NodeConformance] [Conformance]" status="passed"/>
		<testcase name="[It] [sig-node] Pods [Serial] wait [Conformance]" status="timedout"/>
		<testcase name="[It] [sig-network] Host ports work [Conformance]" status="failed"/>
		<testcase name="[It] [sig-network] Hosts are managed [Conformance]" status="passed"/>
		<testcase name="[It] [sig-storage] Something else" status="skipped"/>
	</testsuite></testsuites>`))
	require.NoError(t, err)
	assert.Equal(t, []string{"Pods run", "Hosts are managed"}, results.Passed)

	failed, passed := results.Unexpected(conformance.Exceptions([]byte("| `Pods wait` | elsewhere |\n\n| Test | Needs |\n|---|---|\n| `Host ports work` | a port |\n| `Hosts are managed` | `hostPath` |\n")))

	assert.Equal(t, []string{"[SynchronizedAfterSuite]", "Pods wait"}, failed)
	assert.Equal(t, []string{"Hosts are managed"}, passed)
}

func TestProgressIsReadFromTheLog(t *testing.T) {
	ended, failed := conformance.ReadProgress([]byte("Will run 424\n•••\n-----\n• [FAILED] [3.1 seconds]\n[sig-node] Pods [It] run [Conformance]\n  a pod printed •\n-----\n••"))

	assert.Equal(t, 6, ended)
	assert.Equal(t, []string{"Pods run"}, failed)
}

func TestDocsListAtMostTwelveExceptions(t *testing.T) {
	page, err := os.ReadFile("../../docs/conformance.md")
	require.NoError(t, err)

	assert.NotEmpty(t, conformance.Exceptions(page))
	assert.LessOrEqual(t, len(conformance.Exceptions(page)), 12)
}
