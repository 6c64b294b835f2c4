package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/capn-provider/capn/internal/connect"
)

func connectCommand() *cobra.Command {
	var options connect.Options
	files, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	var superContext string
	command := &cobra.Command{
		Use:   "connect CLUSTER [-- COMMAND...]",
		Short: "Print a kubeconfig for a tenant, or run one command with it",
		Example: `  capn connect demo -- kubectl get nodes
  capn connect demo --user ana --group developers --ttl 8h --forward never > ana.kubeconfig`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash != -1 || len(args) != 1) {
				return errors.New("give the name of one Cluster, and put -- before a command")
			}
			if options.User.Name == "" && (cmd.Flags().Changed("user") || cmd.Flags().Changed("group") || cmd.Flags().Changed("ttl")) {
				return errors.New("--user: give a name, or leave out --user, --group and --ttl to get the administrator's credential")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctrl.SetLogger(logr.Discard())
			current := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, overrides)
			if options.Management, err = current.ClientConfig(); err != nil {
				return err
			}
			if options.Cluster.Namespace, _, err = current.Namespace(); err != nil {
				return err
			}
			if superContext != "" {
				super := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, &clientcmd.ConfigOverrides{CurrentContext: superContext})
				if options.Super, err = super.ClientConfig(); err != nil {
					return fmt.Errorf("--super-context: %w", err)
				}
			}
			options.Cluster.Name, options.Warn = args[0], func(err error) { cmd.PrintErrln("Warning:", err) }
			connection, err := connect.Open(cmd.Context(), options)
			if err != nil {
				return err
			}
			text, err := clientcmd.Write(connection.Kubeconfig)
			if err != nil {
				return err
			}
			if len(args) > 1 {
				return runWithKubeconfig(cmd, text, args[1:])
			}
			if _, err = cmd.OutOrStdout().Write(text); err == nil && connection.Forwarded {
				cmd.PrintErrln("This kubeconfig leads through a forwarded port, and works until you end this program.")
				<-cmd.Context().Done()
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&files.ExplicitPath, "kubeconfig", "", "Kubeconfig file with the management cluster.")
	flags.StringVar(&overrides.CurrentContext, "context", "", "Context of the management cluster.")
	flags.StringVarP(&overrides.Context.Namespace, "namespace", "n", "", "Namespace of the Cluster. The default is the context's.")
	flags.StringVar(&overrides.AuthInfo.Impersonate, "as", "", "User to impersonate in the management cluster.")
	flags.StringVar(&superContext, "super-context", "", "Context of the tenant's super cluster, if that is remote and a port must be forwarded.")
	flags.StringVar(&options.Forward, "forward", connect.ForwardAuto, "Whether the kubeconfig leads through a local port: auto, always or never.")
	flags.Uint16Var(&options.LocalPort, "local-port", 0, "Port to forward. The default is any free one.")
	flags.StringVar(&options.User.Name, "user", "", "Issue a certificate for this user of the tenant, in place of the administrator's.")
	flags.StringArrayVar(&options.User.Groups, "group", nil, "A group of that user. Repeat the flag for more.")
	flags.DurationVar(&options.User.TTL, "ttl", 8*time.Hour, "How long that certificate lasts, from 10m to 168h.")
	return command
}

// runWithKubeconfig runs a program with KUBECONFIG set to a file that lasts as long as the program.
func runWithKubeconfig(cmd *cobra.Command, kubeconfig []byte, args []string) error {
	// From here on a signal goes to the program, so that the file is removed however that ends. A terminal sends it Ctrl-C itself.
	signals := make(chan os.Signal, 1)
	signal.Reset(os.Interrupt, syscall.SIGTERM)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	file, err := os.CreateTemp("", "capn-*.kubeconfig")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // only its owner can read it
	_, err = file.Write(kubeconfig)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	program := exec.Command(args[0], args[1:]...)
	program.Stdin, program.Stdout, program.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	program.Env = append(os.Environ(), clientcmd.RecommendedConfigPathEnvVar+"="+file.Name())
	if err := program.Start(); err != nil {
		return err
	}
	go func() {
		for received := range signals {
			if received != os.Interrupt {
				_ = program.Process.Signal(received) // it may have ended
			}
		}
	}()
	err = program.Wait()
	_, cmd.SilenceErrors = errors.AsType[*exec.ExitError](err) // the program has said why
	return err
}
