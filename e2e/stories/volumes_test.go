//go:build slow

package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/e2e/story"
)

// claimManifest takes further fields of the spec.
func claimManifest(namespace, name, more string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: %s, name: %s},"+
		" spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}, %s}}\n", namespace, name, more)
}

// visitorManifest is a pod that adds its name to a file on the claim, and prints the file.
func visitorManifest(namespace, name, claim string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s}, spec: {restartPolicy: Never, automountServiceAccountToken: false,"+
		" containers: [{name: c, image: 'BUSYBOX', command: [sh, -c, 'hostname >>/data/visits; cat /data/visits'], volumeMounts: [{name: data, mountPath: /data}]}],"+
		" volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]}}\n", namespace, name, claim)
}

// requireVisits waits until the last of the visitors has ended, checks what it read, and deletes it.
func requireVisits(t *testing.T, tenant *story.Tenant, namespace string, visitors ...string) {
	t.Helper()
	last := visitors[len(visitors)-1]
	tenant.Await(t, "^Succeeded$", "get", "pod", "-n", namespace, last, "-o", "jsonpath={.status.phase}")
	tenant.Await(t, "^"+strings.Join(visitors, "\n")+"\n$", "logs", "-n", namespace, last)
	tenant.Kubectl(t, "delete", "pod", "-n", namespace, last)
}

func volumeOfClaim(t *testing.T, tenant *story.Tenant, namespace, claim string) string {
	t.Helper()
	tenant.Await(t, "^Bound$", "get", "pvc", "-n", namespace, claim, "-o", "jsonpath={.status.phase}")
	return tenant.Kubectl(t, "get", "pvc", "-n", namespace, claim, "-o", "jsonpath={.spec.volumeName}")
}

// setReclaimPolicy changes a PersistentVolume of the super cluster.
func setReclaimPolicy(t *testing.T, disk, policy string) {
	t.Helper()
	story.Run(t, "", "kubectl", "patch", "pv", disk, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"`+policy+`"}}`)
}

func TestVolumesOutliveTheirClaims(t *testing.T) {
	t.Parallel()
	tenant := story.NewTenant(t, "stored", 2).WithWorkers(t, 1, story.Version)
	bucket := tenant.StartBucket(t)
	schedule := &infrav1.NestedBackupSchedule{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, Name: "daily"},
		Spec:       infrav1.NestedBackupScheduleSpec{ClusterName: tenant.Name, Store: bucket.Store, Schedule: "@daily", Suspend: true},
	}
	require.NoError(t, tenant.Client.Create(t.Context(), bucket.Secret(tenant.Namespace, "store", "right")))
	require.NoError(t, tenant.Client.Create(t.Context(), schedule))
	tenant.Start(t, 1).ConvergeWorkers(t)
	tenant.Kubectl(t, "create", "namespace", "shop")
	tenant.Await(t, "default", "get", "serviceaccounts", "-n", "shop")
	tenant.Apply(t, claimManifest("shop", "orders", "")+visitorManifest("shop", "buyer", "orders")+
		claimManifest("shop", "cache", "")+visitorManifest("shop", "warmer", "cache")+
		claimManifest("default", "archive", "")+visitorManifest("default", "first", "archive"))
	requireVisits(t, tenant, "shop", "buyer")
	requireVisits(t, tenant, "shop", "warmer")

	t.Run("a retained volume is claimed again, and only when asked", func(t *testing.T) { claimRetainedVolume(t, tenant) })
	t.Run("a restore brings back a deleted namespace with its data", func(t *testing.T) { restoreDeletedNamespace(t, tenant, schedule) })
}

func claimRetainedVolume(t *testing.T, tenant *story.Tenant) {
	requireVisits(t, tenant, "default", "first")
	volume := volumeOfClaim(t, tenant, "default", "archive")
	tenant.Kubectl(t, "patch", "pv", volume, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
	release := func(claim string) {
		tenant.Kubectl(t, "delete", "pvc", claim)
		tenant.Await(t, "^Released$", "get", "pv", volume, "-o", "jsonpath={.status.phase}")
	}
	free := func() { tenant.Kubectl(t, "patch", "pv", volume, "-p", `{"spec":{"claimRef":null}}`) }

	release("archive")
	tenant.Apply(t, claimManifest("default", "archive", "")+visitorManifest("default", "stranger", "archive"))
	requireVisits(t, tenant, "default", "stranger")

	free()
	tenant.Apply(t, claimManifest("default", "by-name", "volumeName: "+volume)+visitorManifest("default", "second", "by-name"))
	requireVisits(t, tenant, "default", "first", "second")

	release("by-name")
	free()
	tenant.Apply(t, claimManifest("default", "by-size", "")+visitorManifest("default", "third", "by-size"))
	requireVisits(t, tenant, "default", "first", "second", "third")
}

func restoreDeletedNamespace(t *testing.T, tenant *story.Tenant, schedule *infrav1.NestedBackupSchedule) {
	orders := volumeOfClaim(t, tenant, "shop", "orders")
	cache := tenant.Kubectl(t, "get", "pv", volumeOfClaim(t, tenant, "shop", "cache"), "-o", "jsonpath={.spec.csi.volumeHandle}")
	disk := story.Run(t, "", "kubectl", "get", "pvc", "-n", tenant.WorkloadNamespace(), cache, "-o", "jsonpath={.spec.volumeName}")
	setReclaimPolicy(t, disk, "Retain")
	story.Edit(t, tenant.Client, schedule, func() { schedule.Spec.Suspend = false })
	story.Eventually(t, "the schedule has a backup", func(c *assert.CollectT) {
		require.NoError(c, tenant.Get(t.Context(), client.ObjectKeyFromObject(schedule), schedule))
		require.NotEmpty(c, schedule.Status.LastBackup)
	})

	tenant.Kubectl(t, "delete", "namespace", "shop")
	story.Eventually(t, "the tenant's volumes are gone", func(c *assert.CollectT) { require.NotContains(c, tenant.Kubectl(c, "get", "pv"), "shop/") })
	// For one of the two, the day is over.
	story.Run(t, "", "kubectl", "annotate", "pvc", "-n", tenant.WorkloadNamespace(), cache, "--overwrite", "capn.cluster.x-k8s.io/delete-after=2020-01-01T00:00:00Z")
	story.Eventually(t, "its real claim is gone", func(c *assert.CollectT) {
		require.NotContains(c, story.Run(c, "", "kubectl", "get", "pvc", "-n", tenant.WorkloadNamespace()), cache)
	})
	restore := requestRestore(t, tenant, "undo", infrav1.NestedRestoreSpec{BackupName: schedule.Status.LastBackup})
	tenant.AwaitCondition(t, restore, infrav1.ReadyCondition, infrav1.ReadyReason)

	assert.Equal(t, infrav1.ClaimsLostReason, conditions.GetReason(restore, infrav1.VolumesRestoredCondition))
	assert.Contains(t, conditions.GetMessage(restore, infrav1.VolumesRestoredCondition), ": shop/cache.")
	requireLost := func() {
		tenant.Await(t, "^Lost$", "get", "pvc", "-n", "shop", "cache", "-o", "jsonpath={.status.phase}")
	}
	requireLost()
	assert.Equal(t, orders, volumeOfClaim(t, tenant, "shop", "orders"))
	tenant.Apply(t, visitorManifest("shop", "auditor", "orders"))
	requireVisits(t, tenant, "shop", "buyer", "auditor")
	requireLost() // and stays so

	bringDataBack(t, tenant, cache, disk)
	tenant.Apply(t, visitorManifest("shop", "returner", "cache"))
	requireVisits(t, tenant, "shop", "warmer", "returner")
	setReclaimPolicy(t, disk, "Delete")
}

// bringDataBack follows docs/volumes.md for the lost claim shop/cache, whose data is on a released volume of the super cluster.
func bringDataBack(t *testing.T, tenant *story.Tenant, realClaim, disk string) {
	tenant.Kubectl(t, "delete", "events", "-n", "shop", "--all")
	tenant.Kubectl(t, "annotate", "pvc", "-n", "shop", "cache", "ask=again")
	tenant.Await(t, "a claim named "+tenant.WorkloadNamespace()+"/"+realClaim, "describe", "pvc", "-n", "shop", "cache")

	story.Run(t, "", "kubectl", "patch", "pv", disk, "-p", `{"spec":{"claimRef":null}}`)
	story.Run(t, claimManifest(tenant.WorkloadNamespace(), realClaim, "volumeName: "+disk), "kubectl", "create", "-f", "-")

	assert.Equal(t, "Retain", tenant.Kubectl(t, "get", "pv", volumeOfClaim(t, tenant, "shop", "cache"), "-o", "jsonpath={.spec.persistentVolumeReclaimPolicy}"))
}
