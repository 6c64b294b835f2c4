// Capn is a Cluster API infrastructure provider whose machines are pods.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capn-provider/capn/internal/manager"
	"github.com/capn-provider/capn/internal/netprobe"
	"github.com/capn-provider/capn/internal/podrender"
	"github.com/capn-provider/capn/internal/podrender/offline"
	"github.com/capn-provider/capn/internal/selinux"
)

// image is this build's own. make release sets it.
var image = "capn.local/capn:v0.1.0"

func main() {
	root := &cobra.Command{
		Use:          "capn",
		Short:        "Cluster API Provider Nested runs KubeadmControlPlane machines as pods",
		SilenceUsage: true,
		Version:      path.Base(image),
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl capn"}
	}
	root.AddCommand(managerCommand(), checkCommand(), renderCommand(), imagesCommand(), connectCommand(), backupsCommand())
	root.AddCommand(podCommands()...)
	ran, err := root.ExecuteContextC(ctrl.SetupSignalHandler())
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case exited && ran.SilenceErrors: // the command of capn connect
		os.Exit(max(exit.ExitCode(), 1))
	case errors.Is(err, netprobe.ErrNotEnforced):
		os.Exit(netprobe.NotEnforcedExitCode)
	case errors.Is(err, selinux.ErrEnabled):
		os.Exit(selinux.EnabledExitCode)
	case err != nil:
		os.Exit(1)
	}
}

func managerCommand() *cobra.Command {
	var options manager.Options
	command := &cobra.Command{
		Use:   "manager",
		Short: "Reconcile tenants, their machines and their backups",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return options.Run(cmd.Context()) },
	}
	options.AddFlags(command.Flags())
	return command
}

func renderCommand() *cobra.Command {
	options := offline.Options{Getenv: os.LookupEnv}
	var file string
	command := &cobra.Command{
		Use:   "render -f FILE",
		Short: "Print the pods that a KubeadmControlPlane manifest would give, or why it is refused",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			in := cmd.InOrStdin()
			if file != "-" {
				opened, err := os.Open(file)
				if err != nil {
					return err
				}
				defer opened.Close() //nolint:errcheck // it is only read
				in = opened
			}
			return offline.Render(options, in, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	command.Flags().StringVarP(&file, "filename", "f", "", "Manifests to read, or - for standard input.")
	command.Flags().StringVar(&options.KubernetesVersion, "kubernetes-version", "", "Version to render instead of the manifest's.")
	command.Flags().StringVar(&options.AgentImage, "agent-image", image, "Image to show for the vn-agent.")
	command.Flags().StringVar(&options.ImageMirror, "image-mirror", "", "Repository that stands in for registry.k8s.io.")
	cobra.CheckErr(command.MarkFlagRequired("filename"))
	return command
}

func imagesCommand() *cobra.Command {
	var version, mirror string
	command := &cobra.Command{
		Use:   "images --kubernetes-version VERSION",
		Short: "List the images that the provider and a tenant of one version need",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			images, err := podrender.Images(version, mirror, image)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(images, "\n"))
			}
			return err
		},
	}
	command.Flags().StringVar(&version, "kubernetes-version", "", "Version of the tenant.")
	command.Flags().StringVar(&mirror, "image-mirror", "", "List the names that the images must have in this repository.")
	cobra.CheckErr(command.MarkFlagRequired("kubernetes-version"))
	return command
}
