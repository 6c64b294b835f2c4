package check

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// Printer is a Reporter for a terminal. It shows progress on one stream, and the results on another.
type Printer struct {
	Results, Progress io.Writer
	// JSON holds the results back for Finish.
	JSON bool

	results []Result
}

// Begin implements Reporter.
func (p *Printer) Begin(name string) { _, _ = fmt.Fprintf(p.Progress, "Checking: %s\n", name) }

// End implements Reporter.
func (p *Printer) End(result Result) {
	result.Message = strings.Join(strings.Fields(result.Message), " ")
	if p.results = append(p.results, result); p.JSON {
		return
	}
	line := fmt.Sprintf("%-8s %-19s %s", result.Status, result.Name, result.Message)
	if result.Remedy != "" {
		line = strings.TrimSuffix(line, ".") + ". " + result.Remedy
	}
	_, _ = fmt.Fprintln(p.Results, line)
}

// Report is the output in JSON.
type Report struct {
	Passed bool     `json:"passed"`
	Checks []Result `json:"checks"`
}

// Finish prints what was held back.
func (p *Printer) Finish(passed bool) error {
	if !p.JSON {
		return nil
	}
	encoder := json.NewEncoder(p.Results)
	encoder.SetIndent("", "  ")
	return encoder.Encode(Report{Passed: passed, Checks: p.results})
}
