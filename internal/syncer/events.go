package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// tokensDueIn is how long a pod may wait for its tokens before the tenant is warned.
const tokensDueIn = 15 * time.Second

// eventKinds are the kinds whose events are copied to the tenant.
var eventKinds = map[string]client.Object{
	"Pod": &corev1.Pod{}, "Service": &corev1.Service{}, "PersistentVolumeClaim": &corev1.PersistentVolumeClaim{}, "Ingress": &networkingv1.Ingress{},
}

func (s *syncer) addEvents(context.Context) error {
	return s.run("events", workers, s.syncEvent, on(s.super, &corev1.Event{}, itself))
}

func (s *syncer) syncEvent(ctx context.Context, key client.ObjectKey) error {
	if err := s.yieldToNewPods(); err != nil {
		return err
	}
	event, err := objects.Find(ctx, &corev1.Event{}, key, s.super)
	// The tenant has its own event of the pod's scheduling.
	if event == nil || eventKinds[event.InvolvedObject.Kind] == nil || event.Reason == "Scheduled" {
		return err
	}
	about := event.InvolvedObject
	copied, err := objects.Find(ctx, eventKinds[about.Kind], client.ObjectKey{Namespace: s.Namespace, Name: about.Name}, s.super)
	if copied == nil || copied.GetUID() != about.UID {
		return err
	}
	original, isCopy := translate.Origin(copied)
	if !isCopy {
		return nil
	}
	message, err := s.tenantsMessage(ctx, event, copied, original)
	if errors.Is(err, errUnwanted) {
		return nil
	} else if err != nil {
		return err
	}
	series := cmp.Or(event.Series, &corev1.EventSeries{Count: 1, LastObservedTime: event.EventTime})
	shown := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: original.Namespace, Name: fmt.Sprintf("%s.%s", strings.TrimRight(fmt.Sprintf("%.200s", original.Name), ".-"), event.UID)},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: about.APIVersion, Kind: about.Kind, FieldPath: about.FieldPath,
			Namespace: original.Namespace, Name: original.Name, UID: types.UID(copied.GetAnnotations()[translate.UIDAnnotation]),
		},
		Type: event.Type, Reason: event.Reason, Message: inTenantsWords(message, original),
		Source:         corev1.EventSource{Component: cmp.Or(event.Source.Component, event.ReportingController)},
		Count:          cmp.Or(event.Count, series.Count),
		FirstTimestamp: cmp.Or(event.FirstTimestamp, metav1.Time(event.EventTime)),
		LastTimestamp:  cmp.Or(event.LastTimestamp, metav1.Time(series.LastObservedTime)),
	}
	// An update creates an event that does not exist. It fails only if the namespace is on its way out.
	if err := s.tenant.Update(ctx, shown); !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

// tenantsMessage returns an event's message with the tenant's names. It returns errUnwanted for an event that the tenant is
// not to see.
func (s *syncer) tenantsMessage(ctx context.Context, event *corev1.Event, copied client.Object, original client.ObjectKey) (string, error) {
	copiedPod, isPod := copied.(*corev1.Pod)
	if !isPod { // the copy of a claim may have any name
		return strings.NewReplacer(copied.GetName(), original.Name, s.Namespace, original.Namespace).Replace(event.Message), nil
	}
	pod, err := objects.Find(ctx, &corev1.Pod{}, original, s.tenant)
	if pod == nil || !translate.Copies(copied, pod) {
		return "", firstError(err, errUnwanted)
	}
	if event.Type == corev1.EventTypeNormal && translate.AboutHelper(event.InvolvedObject) {
		return "", errUnwanted
	}
	// The Secret of a pod's tokens comes a moment after the copy that owns it, and a quick kubelet warns of that.
	if tokens := translate.TokensName(pod); event.Reason == "FailedMount" && strings.Contains(event.Message, tokens+`" not found`) {
		if secret, err := objects.Find(ctx, &corev1.Secret{}, client.ObjectKey{Namespace: s.Namespace, Name: tokens}, s.super); secret != nil || err != nil {
			return "", firstError(err, errUnwanted)
		} else if left := tokensDueIn - time.Since(event.CreationTimestamp.Time); left > 0 {
			return "", requeueAfter(left)
		}
	}
	return translate.InPodsWords(event.Message, pod, copiedPod), nil
}
