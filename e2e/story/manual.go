package story

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
)

// ManualBlocks returns the code blocks of one language under a heading of a page in docs, without a list's indentation.
func ManualBlocks(t *testing.T, page, heading, language string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("docs", page))
	require.NoError(t, err)
	_, section, found := strings.Cut(string(text), "# "+heading+"\n")
	require.True(t, found, "docs/%s has no heading %q", page, heading)
	section, _, _ = strings.Cut(section, "\n##")
	for _, match := range regexp.MustCompile("(?s)( *)```"+language+"(\n.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, strings.ReplaceAll(match[2], "\n"+match[1], "\n")[1:])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

// Shell runs commands as a reader of the manual would: in dir, with capn on the PATH and this cluster's namespace as the current one.
func (m Management) Shell(t *testing.T, dir, namespace, script string) string {
	t.Helper()
	bin, err := filepath.Abs("bin")
	require.NoError(t, err)
	config, err := clientcmd.LoadFromFile(m.KubeconfigFile())
	require.NoError(t, err)
	config.Contexts[config.CurrentContext].Namespace = namespace
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*config, kubeconfig))
	return Run(t, "", "env", "--chdir", dir, "KUBECONFIG="+kubeconfig, "PATH="+bin+":"+os.Getenv("PATH"), "bash", "-eo", "pipefail", "-c", script)
}
