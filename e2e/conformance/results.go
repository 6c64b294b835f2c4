package conformance

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Results has the names of the tests that ran, without their tags in brackets.
type Results struct{ Passed, Failed []string }

var tag = regexp.MustCompile(`\[[^\]]*\]`)

func withoutTags(name string) string {
	return strings.Join(strings.Fields(tag.ReplaceAllString(name, "")), " ")
}

var (
	// Ginkgo's log has a bullet for each test that has ended, in a run of bullets or at the start of the test's report.
	bullets = regexp.MustCompile(`(?m)^•+`)
	failure = regexp.MustCompile(`(?m)^• \[(?:FAILED|PANICKED|TIMEDOUT)\].*\n(.*)`)
)

// ReadProgress returns how many tests have ended in a log that is still growing, and the names of those that failed.
func ReadProgress(log []byte) (ended int, failed []string) {
	for _, run := range bullets.FindAll(log, -1) {
		ended += utf8.RuneCount(run)
	}
	for _, match := range failure.FindAllSubmatch(log, -1) {
		failed = append(failed, withoutTags(string(match[1])))
	}
	return ended, failed
}

// ReadJUnit reads the suite's report. A step of the suite's own, such as its set-up, counts only if it failed.
func ReadJUnit(report []byte) (results Results, _ error) {
	var suites struct {
		Cases []struct {
			Name   string `xml:"name,attr"`
			Status string `xml:"status,attr"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal(report, &suites); err != nil {
		return results, fmt.Errorf("decoding the JUnit report: %w", err)
	}
	for _, test := range suites.Cases {
		name := test.Name
		isTest := strings.HasPrefix(name, "[It]")
		if isTest {
			name = withoutTags(name)
		}
		switch test.Status {
		case "skipped":
		case "passed":
			if isTest {
				results.Passed = append(results.Passed, name)
			}
		default:
			results.Failed = append(results.Failed, name)
		}
	}
	return results, nil
}

var exception = regexp.MustCompile("(?m)^\\| `([^`]+)` \\|")

// Exceptions returns the tests that a page lists as failing on virtual workers. Each is in backquotes, in the column
// "Test" that a table begins with.
func Exceptions(page []byte) (names []string) {
	_, table, _ := bytes.Cut(page, []byte("\n| Test |"))
	for _, match := range exception.FindAllSubmatch(table, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// Unexpected returns the tests that failed and are no exceptions, and the exceptions that passed.
func (r Results) Unexpected(exceptions []string) (failed, passed []string) {
	isException := func(name string) bool { return slices.Contains(exceptions, name) }
	return slices.DeleteFunc(slices.Clone(r.Failed), isException), slices.DeleteFunc(slices.Clone(r.Passed), func(name string) bool { return !isException(name) })
}
