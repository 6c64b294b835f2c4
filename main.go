// Capn is a Cluster API infrastructure provider whose machines are pods.
package main

import (
	"os"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capn-provider/capn/internal/agent"
	"github.com/capn-provider/capn/internal/manager"
	"github.com/capn-provider/capn/internal/offline"
)

func main() {
	root := &cobra.Command{
		Use:          "capn",
		Short:        "Cluster API Provider Nested runs KubeadmControlPlane machines as pods",
		SilenceUsage: true,
	}
	root.AddCommand(managerCommand(), agentCommand(), renderCommand())
	if root.ExecuteContext(ctrl.SetupSignalHandler()) != nil {
		os.Exit(1)
	}
}

func managerCommand() *cobra.Command {
	var options manager.Options
	command := &cobra.Command{
		Use:   "manager",
		Short: "Reconcile NestedClusters and NestedMachines",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return options.Run(cmd.Context()) },
	}
	options.AddFlags(command.Flags())
	return command
}

func agentCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "vn-agent",
		Short: "Play the kubelet for one machine; the manager runs this in the machine's pod",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return agent.Run(cmd.Context()) },
	}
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
	command.Flags().StringVar(&options.AgentImage, "agent-image", "capn.local/capn:v0.1.0", "Image to show for the vn-agent.")
	cobra.CheckErr(command.MarkFlagRequired("filename"))
	return command
}
