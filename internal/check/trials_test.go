package check

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capn-provider/capn/internal/host"
)

func TestVolumeThatExistedIsNeitherClaimedNorDeleted(t *testing.T) {
	rescued := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "rescued", Annotations: map[string]string{provisionedBy: "example.com"}, CreationTimestamp: metav1.Unix(1, 0)},
		Spec:       corev1.PersistentVolumeSpec{StorageClassName: "standard", PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimRetain},
	}
	c := &cluster{api: fake.NewClientBuilder().WithObjects(rescued).Build(), tenant: host.Tenant{Namespace: "capn-check-x"}, began: time.Now()}

	require.NoError(t, spareExistingVolumes(t.Context(), c, "other"))
	require.ErrorAs(t, spareExistingVolumes(t.Context(), c, "standard"), new(skip))

	rescued.Spec.ClaimRef = &corev1.ObjectReference{Namespace: c.tenant.Namespace} // it was offered just after that look
	require.NoError(t, c.api.Update(t.Context(), rescued))
	_, err := cleanUp(t.Context(), c)

	require.ErrorContains(t, err, "rescued was not made for the trial")
	require.NoError(t, c.api.Get(t.Context(), client.ObjectKeyFromObject(rescued), rescued))
	assert.Equal(t, corev1.PersistentVolumeReclaimRetain, rescued.Spec.PersistentVolumeReclaimPolicy)
}

func TestPolicyFileShapesTheTrials(t *testing.T) {
	read := func(text string) (*cluster, error) {
		path := filepath.Join(t.TempDir(), "policy.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		rules, err := ReadPolicy(path)
		return &cluster{Options: Options{Policy: rules}}, err
	}

	c, err := read("# ours\r\n---\r\nkind: NestedPolicy\r\nspec: {trustedTenants: true, placement: {nodeSelector: {pool: a}}}\r\n")

	require.NoError(t, err)
	assert.Equal(t, "a", c.trialPod("dns").Spec.NodeSelector["pool"])
	_, err = tryEnforcement(t.Context(), c)
	require.ErrorAs(t, err, new(skip))
	_, err = read("kind: Namespace")
	require.ErrorContains(t, err, "is not a NestedPolicy")
	_, err = read("kind: NestedPolicy\nspec: {trusted: true}")
	require.ErrorContains(t, err, "trusted")
}

// overdue is a context whose deadline has passed, and whose timer has not fired yet.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func TestRequestThatTheDeadlineCutsShortIsNotTheCause(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()

	err := poll(overdue{ctx}, func(context.Context) (bool, error) { return false, assert.AnError })

	assert.ErrorContains(t, err, "did not end in time")
}
