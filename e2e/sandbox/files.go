package sandbox

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"text/template"
)

//go:embed templates
var templates embed.FS

// render fills in every template of one group and writes the results to dir.
func render(group, dir string, data any) error {
	parsed, err := template.ParseFS(templates, path.Join("templates", group, "*"))
	if err != nil {
		return fmt.Errorf("parsing the %s templates: %w", group, err)
	}
	for _, t := range parsed.Templates() {
		var content bytes.Buffer
		if err := t.Execute(&content, data); err != nil {
			return fmt.Errorf("rendering %s/%s: %w", group, t.Name(), err)
		}
		if err := writeFile(filepath.Join(dir, t.Name()), content.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// writeFile creates the file's directory if need be, and makes a script executable.
func writeFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	if bytes.HasPrefix(content, []byte("#!")) {
		return os.WriteFile(name, content, 0o755)
	}
	return os.WriteFile(name, content, 0o644)
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeFile(to, content)
}
