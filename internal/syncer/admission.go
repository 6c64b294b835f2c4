package syncer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	storagenames "k8s.io/apiserver/pkg/storage/names"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capn-provider/capn/internal/objects"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

// admit answers an API server that is about to store a Service.
func (s *syncer) admit(ctx context.Context, request admission.Request) admission.Response {
	service := &corev1.Service{}
	if err := json.Unmarshal(request.Object.Raw, service); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	// The patch is between two encodings of one type, so it leaves alone the fields of a newer API.
	before, beforeErr := json.Marshal(service)
	if service.Name == "" && service.GenerateName != "" { // the API server would choose the name only after this
		service.Name = storagenames.SimpleNameGenerator.GenerateName(service.GenerateName)
	}
	service.Namespace = request.Namespace
	err := checkChange(request, service)
	if err == nil && service.Name != "" {
		err = s.allocate(ctx, service, request.Operation == admissionv1.Create, ptr.Deref(request.DryRun, false))
	}
	after, afterErr := json.Marshal(service)
	switch err := firstError(err, beforeErr, afterErr); {
	case err == nil:
		return admission.PatchResponseFromRaw(before, after)
	case refused(err):
		return admission.Denied(inTenantsWords(err.Error(), client.ObjectKeyFromObject(service)))
	default:
		return admission.Errored(http.StatusServiceUnavailable, err)
	}
}

// checkChange refuses a Service that cannot be copied, but lets an update keep what the Service had before the webhook was
// there. Its copy goes without that.
func checkChange(request admission.Request, service *corev1.Service) error {
	var old corev1.Service
	if request.Operation == admissionv1.Update && json.Unmarshal(request.OldObject.Raw, &old) == nil &&
		slices.Equal(old.Spec.ExternalIPs, service.Spec.ExternalIPs) && old.Spec.LoadBalancerIP == service.Spec.LoadBalancerIP {
		return nil
	}
	return translate.CheckService(service)
}

// allocate gives a Service the address and ports of its copy. It writes the copy first, if that needs something new. If the
// tenant's write then fails, the reservation runs out and the copy is put back.
func (s *syncer) allocate(ctx context.Context, service *corev1.Service, isNew, dryRun bool) error {
	key := client.ObjectKeyFromObject(service)
	if key == apiKey && isNew {
		service.Spec.ClusterIP, service.Spec.ClusterIPs = s.APIAddress, []string{s.APIAddress}
	}
	if !needsCopy(service) {
		return nil
	}
	for attempt := 1; ; attempt++ { // the syncer, or a load balancer's controller, may be writing the copy too
		err := s.tryAllocate(ctx, service, isNew, dryRun)
		if attempt == 5 || !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
}

func (s *syncer) tryAllocate(ctx context.Context, service *corev1.Service, isNew, dryRun bool) error {
	key := client.ObjectKeyFromObject(service)
	stored, storedErr := objects.Find(ctx, &corev1.Service{}, key, s.tenant.apiReader)
	copied, copiedErr := objects.Find(ctx, &corev1.Service{}, s.copyKey(key), s.super.apiReader)
	if err := errors.Join(storedErr, copiedErr); err != nil {
		return err
	}
	if isNew != (stored == nil) || !isNew && cmp.Or(service.ResourceVersion, stored.ResourceVersion) != stored.ResourceVersion {
		return nil // the API server is about to refuse it
	}
	api := s.super
	if dryRun {
		api.Client = client.NewDryRunClient(api.Client)
	}
	wanted := service.DeepCopy()
	if !isNew && wanted.Spec.ClusterIP == "" { // as the API server will
		wanted.Spec.ClusterIP, wanted.Spec.ClusterIPs = stored.Spec.ClusterIP, stored.Spec.ClusterIPs
	}

	switch {
	case copied == nil:
	case copied.DeletionTimestamp != nil:
		return translate.Refuse("metadata.name: the super cluster is still releasing an earlier Service of this name; try again shortly")
	case !translate.OtherAddress(copied, wanted):
	case key == dnsKey:
		return translate.Refuse("spec.clusterIP: pods look for DNS at %s; use that address, or leave the field out", copied.Spec.ClusterIP)
	case stored != nil && stored.Spec.ClusterIP != "":
		return nil // the API server refuses a change of address
	default:
		if err := api.remove(ctx, copied); err != nil || dryRun {
			return err
		}
		copied = nil
	}

	write := func(o *corev1.Service) error { return api.Update(ctx, o) }
	next := copied.DeepCopy()
	if copied == nil {
		next, write = &corev1.Service{}, func(o *corev1.Service) error { return api.Create(ctx, o) }
	}
	s.Stamp(next, wanted)
	translate.Service(next, wanted)
	if !isNew && copied != nil { // traffic follows a change only once the tenant has stored it
		trial := next.DeepCopy()
		if err := s.super.Update(ctx, trial, client.DryRunAll); err != nil {
			return err
		} else if translate.Allocations(copied).IsSuperset(translate.Allocations(trial)) {
			translate.TakeAllocations(service, trial)
			return nil
		}
		next.Spec.Selector = copied.Spec.Selector
	}
	s.reserve(next, ptr.Deref(stored, corev1.Service{}).ResourceVersion)
	if err := write(next); err != nil || dryRun { // a dry run's allocations are made up
		return err
	}
	translate.TakeAllocations(service, next)
	return nil
}
