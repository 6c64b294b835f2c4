// Command sandbox runs a real management cluster on this machine. See docs/sandbox.md.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/capn-provider/capn/e2e/sandbox"
	"github.com/capn-provider/capn/e2e/sandbox/tools"
)

var progress = log.New(os.Stderr, "", log.Ltime)

func main() {
	root := &cobra.Command{
		Use:               "sandbox",
		Short:             "A real management cluster on this machine, with Cluster API and this provider",
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(upCommand(), execCommand(), downCommand(), toolsCommand(), releasedCommand(), conformanceCommand())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func upCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "up", Short: "Start a sandbox, or update the provider in a running one", Args: cobra.NoArgs}
	name := nameFlag(cmd)
	var options sandbox.Options
	cmd.Flags().IntVar(&options.Nodes, "nodes", 0, "number of nodes (default 1, or as many as the running sandbox has)")
	cmd.Flags().BoolVar(&options.Edge, "edge", false, "run Traefik as a Gateway and an ingress controller")
	cmd.Flags().BoolVar(&options.Unenforced, "unenforced", false, "let the nodes ignore NetworkPolicy")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cache, err := openCache()
		if err != nil {
			return err
		}
		return sandbox.Up(cmd.Context(), *name, options, cache)
	}
	return cmd
}

func execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [flags] -- COMMAND [ARG...]",
		Short: "Run a command with the sandbox's network, DNS, kubeconfig and programs",
		Args:  cobra.MinimumNArgs(1),
	}
	name := nameFlag(cmd)
	cmd.Flags().SetInterspersed(false)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return sandbox.Exec(*name, args) }
	return cmd
}

func downCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "down", Short: "Remove a sandbox and everything in it", Args: cobra.NoArgs}
	name := nameFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return sandbox.Down(cmd.Context(), *name, progress) }
	return cmd
}

func toolsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tools",
		Short: "Fetch and build Kubernetes and etcd, and link them as bin/tools/VERSION/PROGRAM",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cache, err := openCache()
			if err != nil {
				return err
			}
			return cache.LinkAll(cmd.Context())
		},
	}
}

func releasedCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "released",
		Short: "Build the last release from git's history, for the story that upgrades the provider",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cache, err := openCache()
			if err == nil {
				_, err = sandbox.BuildReleased(cmd.Context(), cache)
			}
			return err
		},
	}
}

func conformanceCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "conformance",
		Short: "Build Kubernetes' conformance suite, and stand-ins for its images",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cache, err := openCache()
			if err == nil {
				_, err = sandbox.ConformanceImages(cmd.Context(), cache)
			}
			return err
		},
	}
}

func nameFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("name", "default", "name of the sandbox")
}

// openCache looks for the repository above the current directory, then above this program.
func openCache() (*tools.Cache, error) {
	workDir, _ := os.Getwd()
	program, _ := os.Executable()
	for _, dir := range []string{workDir, program} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, "e2e", "tools", "clusterapi")); err == nil {
				return tools.NewCache(dir, progress)
			}
		}
	}
	return nil, errors.New("cannot find the provider's repository: run this from inside it")
}
