package controllers_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capn-provider/capn/controllers"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/kubeadm/pki"
	"github.com/capn-provider/capn/internal/kubeadm/pki/pkitest"
	"github.com/capn-provider/capn/internal/names"
	"github.com/capn-provider/capn/internal/supercluster"
	"github.com/capn-provider/capn/internal/testenv"
	"github.com/capn-provider/capn/internal/undecodable"
)

// The suite has three real API servers: two management clusters, and one that every test's tenant shares. Each manager
// runs under its shipped RBAC and admission policies. There is no kubelet. A machine has a real etcd only if its
// test calls withEtcd, and the shared API server does not store its objects there.
var (
	// super is where tests make their tenants. other is their remote super cluster, or the target of their move.
	super, other = &site{}, &site{}
	tenantAPI    kubernetes.Interface
	tenantHost   string
	keys         = pki.Files{}
)

// ownManager is set by the benchmark, which runs the real program.
var ownManager bool

type site struct {
	client.Client
	config    *rest.Config
	asManager client.Client
	live      client.Reader
	writes    faultyClient
	// etcd lets a test store what admission would refuse today.
	etcd        *clientv3.Client
	stopManager func()
	passes      passCounts
	// errorLog has the errors that the manager has logged.
	errorLog sync.Map
}

func TestMain(m *testing.M) {
	t := testenv.Main{}
	ctrl.SetLogger(logr.Discard())
	for _, ca := range []string{pki.ClusterCA, pki.EtcdCA, pki.FrontProxyCA} {
		maps.Copy(keys, pkitest.NewCA(t, ca, nil).Files(ca))
	}
	keys[pki.SecretKey("sa.pub")], keys[pki.SecretKey("sa.key")] = []byte("public\n"), []byte("private\n")

	tenantEnv := testenv.Tenant(keys)
	tenantEnv.ControlPlane.GetAPIServer().Configure().Set("endpoint-reconciler-type", "none")
	tenantConfig, err := testenv.Start(tenantEnv)
	require.NoError(t, err)
	defer tenantEnv.Stop() //nolint:errcheck // the run is over
	tenantAPI = kubernetes.NewForConfigOrDie(tenantConfig)

	tenantHost = address(tenantConfig)

	for _, s := range []*site{super, other} {
		env := &envtest.Environment{CRDDirectoryPaths: clusterAPICRDs(t)}
		env.ControlPlane.GetAPIServer().Configure().Set("service-cluster-ip-range", "10.0.0.0/16")                          // no test frees its Services
		env.ControlPlane.GetAPIServer().Configure().Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement") // as OpenShift has
		if s == super {
			env.CRDDirectoryPaths = append(env.CRDDirectoryPaths, filepath.Join(moduleDir(t, "sigs.k8s.io/gateway-api"), "config/crd/standard/gateway.networking.k8s.io_tlsroutes.yaml"))
		}
		s.config, err = testenv.Start(env)
		require.NoError(t, err)
		defer env.Stop() //nolint:errcheck // the run is over
		s.Client, err = client.New(s.config, client.Options{Scheme: controllers.Scheme()})
		require.NoError(t, err)
		s.etcd, err = clientv3.NewFromURL(env.ControlPlane.Etcd.URL.String())
		require.NoError(t, err)
		defer s.etcd.Close() //nolint:errcheck // the run is over
		install(t, env)
		require.NoError(t, s.Create(context.Background(), suitePolicy()))
		if !ownManager {
			s.startManager(t, managerSettings{})
			defer func() { s.stopManager() }()
		}
	}
	m.Run()
}

func address(config *rest.Config) string {
	return strings.Trim(strings.TrimPrefix(config.Host, "https://"), "/")
}

func moduleDir(t require.TestingT, module string) string {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(dir))
}

func clusterAPICRDs(t require.TestingT) (paths []string) {
	dir := moduleDir(t, "sigs.k8s.io/cluster-api")
	for _, file := range []string{
		"core/config/crd/bases/cluster.x-k8s.io_clusters.yaml",
		"core/config/crd/bases/cluster.x-k8s.io_machines.yaml",
		"bootstrap/kubeadm/config/crd/bases/bootstrap.cluster.x-k8s.io_kubeadmconfigs.yaml",
		"controlplane/kubeadm/config/crd/bases/controlplane.cluster.x-k8s.io_kubeadmcontrolplanes.yaml",
	} {
		paths = append(paths, filepath.Join(dir, file))
	}
	return paths
}

// install applies the shipped manifests.
func install(t require.TestingT, env *envtest.Environment) {
	testenv.Kubectl(t, env, [][]string{
		{"apply", "-k", testenv.Path("config/default")},
		{"apply", "-k", testenv.Path("config/super-cluster")},
		{"create", "secret", "docker-registry", "-n", operatorPullSecret.Namespace, operatorPullSecret.Name, "--docker-username=operator", "--docker-password=x"},
		{"wait", "--for=condition=Established", "crd", "--all"},
	}...)
}

var operatorPullSecret = client.ObjectKey{Namespace: "capn-system", Name: "registry"}

// managerSettings are what a test may change in a manager. The zero value is the suite's shared manager.
type managerSettings struct {
	namespace   string
	watchFilter string
	clock       clock.PassiveClock
	// maintenancePeriod is an hour by default, so that no etcd is looked at during a run.
	maintenancePeriod time.Duration
	// startsPerNode is no limit by default, since most tests' tenants never finish starting.
	startsPerNode int
}

// replaceManager stops the shared manager until the test ends, and runs one with these settings for a new namespace,
// which it returns. The test must not be parallel.
func replaceManager(t *testing.T, settings managerSettings) string {
	settings.namespace = newNamespace(t)
	super.stopManager()
	t.Cleanup(func() {
		super.stopManager()
		super.startManager(testenv.Main{}, managerSettings{})
	})
	super.startManager(t, settings)
	return settings.namespace
}

func (s *site) startManager(t require.TestingT, settings managerSettings) {
	ctx, stop := context.WithCancel(context.Background())
	config := rest.CopyConfig(s.config)
	config.Impersonate.UserName = "system:serviceaccount:capn-system:capn-manager"
	options := controllers.ManagerOptions(settings.namespace)
	options.Metrics.BindAddress, options.Controller.SkipNameValidation = "0", new(true)
	errorLog := funcr.New(func(_, line string) { s.errorLog.Store(line, true) }, funcr.Options{Verbosity: -1})
	options.Logger = logr.New(countingSink{LogSink: errorLog.GetSink(), counts: &s.passes})
	mgr, err := undecodable.NewManager(config, options)
	require.NoError(t, err)
	s.asManager, err = client.New(config, client.Options{Scheme: controllers.Scheme()})
	require.NoError(t, err)
	id, err := supercluster.Identify(ctx, s.asManager)
	require.NoError(t, err)

	s.writes.Client, s.live = mgr.GetClient(), mgr.GetAPIReader()
	provider := &controllers.Provider{
		Client: &s.writes, APIReader: mgr.GetAPIReader(), Recorder: mgr.GetEventRecorder("capn-manager"), LookupHost: lookupHost, Handshake: handshake,
		Clock:            cmp.Or[clock.PassiveClock](settings.clock, clock.RealClock{}),
		Local:            &supercluster.Cluster{ID: id, Client: &s.writes, APIReader: mgr.GetAPIReader(), Tunnels: tunnels(config)},
		Remotes:          &supercluster.Pool{Slots: 4, Tune: func(config *rest.Config) { config.QPS = -1 }, Tunnels: tunnels},
		ManagerNamespace: "capn-system", AgentImage: "example.com/capn:v1.2.3", PullSecrets: []client.ObjectKey{operatorPullSecret},
		MoveSourceURL: "https://" + address(s.config), PlatformIdentity: backup.NewPlatformIdentity("http://127.0.0.1:9"), StartsPerNode: settings.startsPerNode,
		WatchFilter: settings.watchFilter,
	}
	require.NoError(t, controllers.Setup(ctx, mgr, provider, controllers.Options{
		ClusterWorkers: 8, MachineWorkers: 8, DataWorkers: 8, MinBackoff: 5 * time.Millisecond, MaxBackoff: 200 * time.Millisecond,
		MaintenancePeriod: cmp.Or(settings.maintenancePeriod, time.Hour), Metrics: prometheus.NewRegistry(),
	}))
	var running sync.WaitGroup
	running.Go(func() {
		if err := mgr.Start(ctx); err != nil {
			var stacks strings.Builder // they show what has kept the manager from stopping
			assert.NoError(t, errors.Join(err, pprof.Lookup("goroutine").WriteTo(&stacks, 1)), stacks.String())
		}
	})
	s.stopManager = func() {
		stop()
		running.Wait()
	}
}

func tunnels(config *rest.Config) supercluster.Tunnels {
	return supercluster.Tunnels{Exec: execInVolumePod(config), Dial: func(ctx context.Context, pod *corev1.Pod, port int32) (net.Conn, error) {
		if port == names.EtcdClientPort {
			return dialEtcd(ctx, client.ObjectKeyFromObject(pod))
		}
		return new(net.Dialer).DialContext(ctx, "tcp", tenantHost)
	}}
}
