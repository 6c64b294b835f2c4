package manager

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/controllers"
	"github.com/capn-provider/capn/internal/etcd/backup"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/move"
	"github.com/capn-provider/capn/internal/netprobe"
	"github.com/capn-provider/capn/internal/policy/policyfile"
	"github.com/capn-provider/capn/internal/supercluster"
)

func (o *Options) newProvider(ctx context.Context, mgr ctrl.Manager) (_ *controllers.Provider, err error) {
	provider := &controllers.Provider{
		Client:     mgr.GetClient(),
		APIReader:  mgr.GetAPIReader(),
		Recorder:   mgr.GetEventRecorder(name),
		Clock:      clock.RealClock{},
		LookupHost: net.DefaultResolver.LookupHost,
		Handshake:  netprobe.Handshake,
		Local:      &supercluster.Cluster{Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), Tunnels: supercluster.TunnelsThrough(mgr.GetConfig())},
		// A super cluster that has just gone silent holds at most half the workers of either controller.
		Remotes:          &supercluster.Pool{Slots: max(1, min(o.clusterWorkers, o.machineWorkers)/2), Tune: o.tune, Tunnels: supercluster.TunnelsThrough},
		ManagerNamespace: cmp.Or(os.Getenv("POD_NAMESPACE"), "capn-system"),
		AgentImage:       o.agentImage,
		ImageMirror:      o.imageMirror,
		MoveSourceURL:    o.moveSourceURL,
		PlatformIdentity: backup.NewPlatformIdentity(""),
		WatchFilter:      o.watchFilter,
		StartsPerNode:    o.startsPerNode,
	}
	if err := move.CheckServer(o.moveSourceURL); err != nil && o.moveSourceURL != "" {
		return nil, fmt.Errorf("--move-source-url: %w", err)
	}
	if _, err := reference.WithName(o.imageMirror + "/etcd"); err != nil && o.imageMirror != "" {
		return nil, fmt.Errorf("--image-mirror: write it as HOST[/PATH], with no scheme, tag or final slash: %w", err)
	}
	if o.policyFile != "" {
		if err := policyfile.CarryOver(ctx, provider.Client, provider.APIReader, o.policyFile, provider.ManagerNamespace); err != nil {
			return nil, err
		}
	}
	if provider.Local.ID, err = supercluster.Identify(ctx, provider.APIReader); err != nil {
		return nil, err
	}
	if o.agentImage == "" || os.Getenv("POD_NAME") != "" {
		if err := takeFromOwnPod(ctx, provider); err != nil {
			return nil, fmt.Errorf("reading the manager's own pod; outside one, set --agent-image: %w", err)
		}
	}
	return provider, nil
}

// takeFromOwnPod follows whatever changed the manager's image and pull secrets, such as clusterctl's overrides.
func takeFromOwnPod(ctx context.Context, provider *controllers.Provider) error {
	var pod corev1.Pod
	if err := provider.APIReader.Get(ctx, client.ObjectKey{Namespace: os.Getenv("POD_NAMESPACE"), Name: os.Getenv("POD_NAME")}, &pod); err != nil {
		return err
	}
	for _, secret := range pod.Spec.ImagePullSecrets {
		provider.PullSecrets = append(provider.PullSecrets, client.ObjectKey{Namespace: pod.Namespace, Name: secret.Name})
	}
	if provider.AgentImage == "" {
		container := host.Container(&pod, "manager")
		if container == nil {
			return fmt.Errorf("pod %s has no container named manager", pod.Name)
		}
		provider.AgentImage = container.Image
	}
	return nil
}
