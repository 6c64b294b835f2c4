package podrender

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Sizes of a log directory. The kubelet evicts a pod that outgrows one.
const (
	defaultLogMiB = 1 << 10
	maxLogMiB     = 8 << 10
)

// auditLog makes room for the audit log, and has it rotate so that it stays inside that room.
func (r *renderer) auditLog(c *component) {
	const pathFlag, sizeFlag, backupsFlag = "audit-log-path", "audit-log-maxsize", "audit-log-maxbackup"
	name := c.flags.value(pathFlag)
	if name == "" || name == "-" || isStream(name) {
		return
	}
	c.flags.addDefaults(flag{sizeFlag, "100"}, flag{backupsFlag, "8"})
	size, _ := strconv.ParseUint(c.flags.value(sizeFlag), 10, 16)
	backups, _ := strconv.ParseUint(c.flags.value(backupsFlag), 10, 16)
	// Beside the backups there are the current file and, during a rotation, one more.
	mebibytes := int64(size * (backups + 2))
	if size == 0 || backups == 0 || mebibytes > maxLogMiB {
		mebibytes = maxLogMiB
		r.warn(c.flagField(pathFlag), "%s and %s allow more than %d GiB of logs, at which the pod is evicted and replaced", sizeFlag, backupsFlag, maxLogMiB>>10)
	}
	r.logFile(c, pathFlag, name, mebibytes)
}

func isStream(name string) bool {
	return name == "/dev/stdout" || name == "/dev/stderr" || name == "/dev/null"
}

func (r *renderer) logFile(c *component, flagName, name string, mebibytes int64) {
	if field := c.flagField(flagName); !isStream(name) && r.checkPath(field, name) {
		name = path.Clean(name)
		c.logFiles = append(c.logFiles, name)
		r.logDirectory(c, field, path.Dir(name), mebibytes)
	}
}

func (r *renderer) logDirectory(c *component, field, dir string, mebibytes int64) {
	if !r.checkMountPath(field, dir) {
		return
	}
	if within(dir, r.certDir) || (c.flags.has("data-dir") && within(dir, r.etcdDataDir())) {
		r.refuse(field, "%s is for certificates or etcd's data; write logs under /var/log", dir)
		return
	}
	limit := resource.NewQuantity(mebibytes<<20, resource.BinarySI)
	if shared := c.sharedVolumeAt(dir); shared != nil {
		shared.SizeLimit.Add(*limit)
		return
	}
	if slices.ContainsFunc(c.container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == dir }) {
		return
	}
	r.warn(field, "%s is a temporary directory of at most %s, and its logs go with the pod", dir, limit)
	c.mount(dir, false, corev1.Volume{
		Name:         fmt.Sprintf("%s-logs-%d", c.name, len(c.volumes)),
		VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: limit}},
	})
}
