package move

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/etcd/volumesync"
	"github.com/capn-provider/capn/internal/host"
	"github.com/capn-provider/capn/internal/names"
)

// copyTimeout ends a stream that has gone silent. The next attempt keeps what has arrived.
const copyTimeout = 15 * time.Minute

// startVolumePods creates the volume pods in the target, and waits until those on both sides are ready. Until
// the source has stopped, it does not wait for a pod that cannot start beside etcd. It reports whether all are ready.
func (t Transfer) startVolumePods(ctx context.Context, from *source, volumes []pair) (all bool, _ error) {
	err := poll(ctx, func(ctx context.Context) (pending string, _ error) {
		all = true
		if err := t.refresh(ctx, from); err != nil {
			return "", err
		}
		for _, p := range volumes {
			sender, senderErr := p.from.FindVolumePod(ctx)
			receiver, receiverErr := p.to.EnsureReceiverPod(ctx, t.Image)
			if err := errors.Join(senderErr, receiverErr); err != nil {
				return "", err
			}
			if host.CannotShare(sender) && from.lease.Step() != host.MoveStopped {
				all = false
			} else if !host.PodReady(sender) {
				pending = fmt.Sprintf("pod %s does not start in the source: %s", volumePod(p.from), whyNotReady(sender))
			}
			if !host.PodReady(receiver) {
				pending = fmt.Sprintf("pod %s does not start in this cluster: %s", volumePod(p.to), whyNotReady(receiver))
			}
		}
		return pending, nil
	})
	return all, err
}

// whyNotReady says why a volume pod does not start.
func whyNotReady(pod *corev1.Pod) string {
	if pod == nil {
		return "the manager has not created it; see its log"
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" {
			return status.Name + ": " + waiting.Message
		}
	}
	return "see its events"
}

// stopReceivers deletes the target's volume pods and waits until they are gone, so that nothing else can write to a volume
// once etcd has it.
func stopReceivers(ctx context.Context, volumes []pair) error {
	return poll(ctx, func(ctx context.Context) (pending string, _ error) {
		for _, p := range volumes {
			pod, err := p.to.FindVolumePod(ctx)
			if pod != nil {
				pending, err = fmt.Sprintf("pod %s has not stopped; check its node, %s", volumePod(p.to), pod.Spec.NodeName), p.to.StopPod(ctx, pod)
			}
			if err != nil {
				return "", err
			}
		}
		return pending, nil
	})
}

// copyAll makes one pass over all the volumes, in parallel. The pass is final if the source's etcd has stopped.
func (t Transfer) copyAll(ctx context.Context, from *source, volumes []pair, final bool) error {
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range volumes {
		group.Go(func() error {
			if err := t.copy(ctx, from, p, final); err != nil {
				return fmt.Errorf("copying the volume of %s: %w", p.to.NodeName(), err)
			}
			return nil
		})
	}
	return group.Wait()
}

// copy makes one pass over one volume, by connecting each volume pod's output to the other's input. Only the receiver's
// success counts: it has checked the files.
func (t Transfer) copy(ctx context.Context, from *source, p pair, final bool) error {
	config := rest.CopyConfig(from.config)
	config.Timeout = 0
	blocks, sentBlocks := io.Pipe()
	inventory, sentInventory := io.Pipe()
	sending, stopSending := context.WithCancel(ctx)
	defer stopSending()

	sent := make(chan error, 1)
	go func() {
		command := []string{names.Program, names.VolumePod, "send", fmt.Sprintf("--final=%t", final)}
		sent <- t.Tunnels(config).Exec(sending, volumePod(p.from), command, inventory, sentBlocks)
		_, _ = sentBlocks.Close(), inventory.Close()
	}()
	receipt := &volumesync.Receipt{Sender: sentInventory}
	err := t.Exec(ctx, volumePod(p.to), []string{names.Program, names.VolumePod, "receive"}, blocks, receipt)
	if err == nil {
		err = receipt.Check()
	}
	defer func() { _, _ = sentInventory.Close(), blocks.Close() }()
	select {
	case sendErr := <-sent:
		if err != nil && sendErr != nil {
			return fmt.Errorf("sending: %w; receiving: %w", sendErr, err)
		}
	default:
	}
	return err
}

func volumePod(r *host.Replica) client.ObjectKey {
	return client.ObjectKey{Namespace: r.Namespace, Name: names.Pod(r.Name(), names.VolumePod)}
}
