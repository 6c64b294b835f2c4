package docs

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func TestEveryRelativeLinkLeadsSomewhere(t *testing.T) {
	repository := os.DirFS("../..")
	pages := []string{"README.md", "CHANGELOG.md"}
	require.NoError(t, fs.WalkDir(repository, "docs", func(file string, _ fs.DirEntry, err error) error {
		if path.Ext(file) == ".md" {
			pages = append(pages, file)
		}
		return err
	}))

	for _, file := range pages {
		assert.Empty(t, brokenLinks(t, repository, file), "in %s", file)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte("# With `capn check`, *too*\n## Twice\n## Twice\n```sh\n# comment\n```\n")},
		"docs/page.md": {Data: []byte(`# Own
[a](#own) [b](../README.md#with-capn-check-too) [c](../README.md#twice-1) [d](../docs/) [e](https://example.com/x#y) [f](/README.md)
[g](#other) [h](../README.md#comment) [i](../README.md#twice-2) ![j](gone.png) [k][named] ` + "`[l](code.md)`" + `

| [m](../../outside.md) |
|---|

[named]: gone.md
`)},
	}

	assert.Equal(t, []string{"#other", "../README.md#comment", "../README.md#twice-2", "gone.png", "gone.md", "../../outside.md"}, brokenLinks(t, files, "docs/page.md"))
}

func brokenLinks(t *testing.T, files fs.FS, file string) (broken []string) {
	for _, link := range readPage(t, files, file).links {
		address, err := url.Parse(link)
		require.NoError(t, err, file)
		if address.Scheme != "" || address.Host != "" {
			continue
		}
		target := file
		if path.IsAbs(address.Path) {
			target = path.Join(".", address.Path)
		} else if address.Path != "" {
			target = path.Join(path.Dir(file), address.Path)
		}
		if _, err := fs.Stat(files, target); err != nil ||
			address.Fragment != "" && path.Ext(target) == ".md" && !readPage(t, files, target).anchors[address.Fragment] {
			broken = append(broken, link)
		}
	}
	return broken
}

type page struct {
	links   []string
	anchors map[string]bool
}

func readPage(t *testing.T, files fs.FS, file string) page {
	source, err := fs.ReadFile(files, file)
	require.NoError(t, err)
	p := page{anchors: map[string]bool{}}
	walk(goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source)), func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			name := slug(node, source)
			anchor := name
			for i := 1; p.anchors[anchor]; i++ {
				anchor = fmt.Sprintf("%s-%d", name, i)
			}
			p.anchors[anchor] = true
		}
	})
	return p
}

var punctuation = regexp.MustCompile(`[^\pL\pN\pM_ -]`)

// slug is the anchor that GitHub gives a heading.
func slug(heading *ast.Heading, source []byte) string {
	var title strings.Builder
	walk(heading, func(node ast.Node) {
		if words, ok := node.(*ast.Text); ok {
			title.Write(words.Value(source))
		}
	})
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title.String()), ""), " ", "-")
}

func walk(node ast.Node, visit func(ast.Node)) {
	visit(node)
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		walk(child, visit)
	}
}
