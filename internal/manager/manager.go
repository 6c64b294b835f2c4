// Package manager turns the flags of "capn manager" into running controllers.
package manager

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/component-base/logs"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // for --logging-format=json
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/cluster-api/util/flags"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/capn-provider/capn/controllers"
	"github.com/capn-provider/capn/internal/connect"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/policy"
)

const name = "capn-manager"

// Options are the manager's flags. Those that other Cluster API providers have keep their names and defaults.
type Options struct {
	agentImage, policyFile                    string
	namespace, watchFilter                    string
	healthAddr, profilerAddr                  string
	leaderElect                               bool
	leaseDuration, renewDeadline, retryPeriod time.Duration
	syncPeriod                                time.Duration
	clusterWorkers, machineWorkers            int
	qps                                       float32
	burst                                     int
	diagnostics                               flags.ManagerOptions
	logging                                   *logs.Options
}

// AddFlags binds the options to fs.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.agentImage, "agent-image", "", "Image of the vn-agent for new machines. The default is the image of the manager's own pod.")
	fs.StringVar(&o.policyFile, "policy-file", "", "File with the operator's limits and host namespace settings.")
	fs.StringVar(&o.namespace, "namespace", "", "Reconcile Cluster API objects in this namespace only.")
	fs.StringVar(&o.watchFilter, "watch-filter", "", "Reconcile only objects whose cluster.x-k8s.io/watch-filter label has this value.")
	fs.StringVar(&o.healthAddr, "health-addr", ":9440", "Address of /healthz and /readyz.")
	fs.StringVar(&o.profilerAddr, "profiler-address", "", "Address of the pprof server, off by default.")
	fs.BoolVar(&o.leaderElect, "leader-elect", false, "Let only one replica reconcile at a time.")
	fs.DurationVar(&o.leaseDuration, "leader-elect-lease-duration", 15*time.Second, "How long a standby waits for a silent leader.")
	fs.DurationVar(&o.renewDeadline, "leader-elect-renew-deadline", 10*time.Second, "How long the leader tries to renew before it gives up.")
	fs.DurationVar(&o.retryPeriod, "leader-elect-retry-period", 2*time.Second, "Pause between attempts to lead.")
	fs.DurationVar(&o.syncPeriod, "sync-period", 10*time.Minute, "How often every object is reconciled without an event.")
	fs.IntVar(&o.clusterWorkers, "nestedcluster-concurrency", 10, "NestedClusters to reconcile at once.")
	fs.IntVar(&o.machineWorkers, "nestedmachine-concurrency", 20, "NestedMachines to reconcile at once.")
	fs.Float32Var(&o.qps, "kube-api-qps", 100, "Requests per second to the API server.")
	fs.IntVar(&o.burst, "kube-api-burst", 200, "Requests in one burst to the API server.")
	flags.AddManagerOptions(fs, &o.diagnostics)
	o.logging = logs.NewOptions()
	logsv1.AddFlags(o.logging, fs)
	fs.AddGoFlag(flag.Lookup("kubeconfig"))
}

// Run reconciles until ctx ends.
func (o *Options) Run(ctx context.Context) error {
	if err := logsv1.ValidateAndApply(o.logging, nil); err != nil {
		return err
	}
	ctrl.SetLogger(klog.Background())
	var rules policy.Policy
	if o.policyFile != "" {
		var err error
		if rules, err = policy.Load(o.policyFile); err != nil {
			return err
		}
	}
	mgr, err := o.newManager()
	if err != nil {
		return fmt.Errorf("setting up the manager: %w", err)
	}

	if o.agentImage == "" {
		if o.agentImage, err = ownImage(ctx, mgr.GetAPIReader()); err != nil {
			return fmt.Errorf("finding the manager's own image; outside its pod, set --agent-image: %w", err)
		}
	}

	provider := &controllers.Provider{
		Client:      mgr.GetClient(),
		Live:        mgr.GetAPIReader(),
		Recorder:    mgr.GetEventRecorder(name),
		Clock:       clock.RealClock{},
		Dial:        connect.PortForward(mgr.GetConfig()),
		Policy:      rules,
		AgentImage:  o.agentImage,
		WatchFilter: o.watchFilter,
	}
	err = errors.Join(
		controllers.ClusterReconciler{Provider: provider}.Setup(ctx, mgr, workers(o.clusterWorkers)),
		controllers.MachineReconciler{Provider: provider}.Setup(ctx, mgr, workers(o.machineWorkers)),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
	)
	if err != nil {
		return fmt.Errorf("setting up the controllers: %w", err)
	}
	return mgr.Start(ctx)
}

// workers caps the backoff, whose default would leave a lost pod waiting for up to 17 minutes.
func workers(count int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: count,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, 30*time.Second),
	}
}

func (o *Options) newManager() (ctrl.Manager, error) {
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst, config.UserAgent = o.qps, o.burst, name
	_, metrics, err := flags.GetManagerOptions(o.diagnostics)
	if err != nil {
		return nil, err
	}
	options := controllers.ManagerOptions(o.namespace)
	options.Cache.SyncPeriod = &o.syncPeriod
	options.Metrics = *metrics
	options.HealthProbeBindAddress, options.PprofBindAddress = o.healthAddr, o.profilerAddr
	options.LeaderElection, options.LeaderElectionID, options.LeaderElectionReleaseOnCancel = o.leaderElect, name, true
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = &o.leaseDuration, &o.renewDeadline, &o.retryPeriod
	return ctrl.NewManager(config, options)
}

// ownImage follows whatever changed the manager's image, such as clusterctl's image overrides.
func ownImage(ctx context.Context, api client.Reader) (string, error) {
	var pod corev1.Pod
	if err := api.Get(ctx, client.ObjectKey{Namespace: os.Getenv("POD_NAMESPACE"), Name: os.Getenv("POD_NAME")}, &pod); err != nil {
		return "", err
	}
	container := host.Container(&pod, "manager")
	if container == nil {
		return "", fmt.Errorf("pod %s has no container named manager", pod.Name)
	}
	return container.Image, nil
}
