// Capn is a Cluster API infrastructure provider whose machines are pods.
package main

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capn-provider/capn/internal/agent"
	"github.com/capn-provider/capn/internal/egress"
	"github.com/capn-provider/capn/internal/etcd/datadir"
	"github.com/capn-provider/capn/internal/etcd/volumesync"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/manager"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/netprobe"
	"github.com/capn-provider/capn/internal/podrender"
	"github.com/capn-provider/capn/internal/podrender/offline"
	"github.com/capn-provider/capn/internal/syncer"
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
	root.AddCommand(managerCommand(), agentCommand(), syncerCommand(), egressCommand(), renderCommand(), imagesCommand(), volumeCommand())
	root.AddCommand(probeCommands()...)
	if err := root.ExecuteContext(ctrl.SetupSignalHandler()); errors.Is(err, netprobe.ErrNotEnforced) {
		os.Exit(netprobe.NotEnforcedExitCode)
	} else if err != nil {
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

func agentCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "vn-agent",
		Short: "Play the kubelet for one machine; the manager runs this in the machine's pod",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return agent.Run(cmd.Context()) },
	}
}

func syncerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   names.Syncer,
		Short: "Run one tenant's workloads in the super cluster; the manager runs this in the host namespace",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return syncer.Run(cmd.Context()) },
	}
}

func egressCommand() *cobra.Command {
	return &cobra.Command{
		Use:    names.Egress + " HOST_NAMESPACE",
		Short:  "Carry an API server's calls to external workers; the manager runs this in the machine's pod",
		Args:   cobra.ExactArgs(1),
		Hidden: true,
		RunE:   func(cmd *cobra.Command, args []string) error { return egress.Run(cmd.Context(), args[0]) },
	}
}

func probeCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:    names.ProbeServer,
		Short:  "Listen for the probe of NetworkPolicy; the manager runs this in the host namespace",
		Args:   cobra.NoArgs,
		Hidden: true,
		RunE:   func(cmd *cobra.Command, _ []string) error { return netprobe.Serve(cmd.Context(), "") },
	}, {
		Use:    names.ProbeClient + " SERVER_ADDRESS",
		Short:  "Find out whether NetworkPolicy is enforced; the manager runs this in the host namespace",
		Args:   cobra.ExactArgs(1),
		Hidden: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := netip.ParseAddr(args[0])
			if err != nil {
				return err
			}
			return netprobe.Check(cmd.Context(), server)
		},
	}}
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

func volumeCommand() *cobra.Command {
	var final bool
	step := func(name string, run func(*cobra.Command) error) *cobra.Command {
		return &cobra.Command{Use: name, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd) }}
	}
	send := step("send", func(*cobra.Command) error { return volumesync.Send(host.VolumePodDir, final, os.Stdin, os.Stdout) })
	send.Flags().BoolVar(&final, "final", false, "Fail if etcd is running.")
	command := &cobra.Command{Use: names.VolumePod, Short: "Copy or rewrite an etcd volume; the manager runs this in a move or a restore", Hidden: true}
	edit := &cobra.Command{Use: datadir.Command + " ACTION PLAN", Args: cobra.ExactArgs(2), RunE: func(_ *cobra.Command, args []string) error {
		return datadir.Volume(host.VolumePodDir).Serve(datadir.Action(args[0]), args[1], os.Stdin, os.Stdout)
	}}
	command.AddCommand(send, edit,
		step("receive", func(*cobra.Command) error { return volumesync.Receive(host.VolumePodDir, os.Stdin, os.Stdout) }),
		step("wait", func(cmd *cobra.Command) error {
			<-cmd.Context().Done()
			return nil
		}))
	return command
}
