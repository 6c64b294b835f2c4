// Capn is a Cluster API infrastructure provider whose machines are pods.
package main

import (
	"os"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capn-provider/capn/internal/agent"
	"github.com/capn-provider/capn/internal/manager"
)

func main() {
	root := &cobra.Command{
		Use:          "capn",
		Short:        "Cluster API Provider Nested runs KubeadmControlPlane machines as pods",
		SilenceUsage: true,
	}
	root.AddCommand(managerCommand(), agentCommand())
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
