package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// OpenShift writes these on each namespace. On another platform, an operator can have a policy write them.
const (
	// UserRangeAnnotation has the user IDs that the namespace's pods may have, such as 1000680000/10000.
	UserRangeAnnotation  = "openshift.io/sa.scc.uid-range"
	groupRangeAnnotation = "openshift.io/sa.scc.supplemental-groups"
	levelAnnotation      = "openshift.io/sa.scc.mcs"
)

// Identity is what the platform has assigned to the pods of a namespace. It is zero if that is nothing.
type Identity struct {
	User, Group int64
	// Level is an SELinux level.
	Level string
}

// IdentityIn returns the first user and group of a namespace's ranges. The namespace may be nil.
func IdentityIn(namespace *corev1.Namespace) Identity {
	if namespace == nil {
		return Identity{}
	}
	first := func(annotation string) int64 {
		text := namespace.Annotations[annotation]
		if end := strings.IndexAny(text, "/-,"); end >= 0 {
			text = text[:end]
		}
		id, _ := strconv.ParseUint(text, 10, 31)
		return int64(id)
	}
	user := first(UserRangeAnnotation)
	return Identity{User: user, Group: cmp.Or(first(groupRangeAnnotation), user), Level: namespace.Annotations[levelAnnotation]}
}

// Apply gives a rendered pod the assigned user and group, if there are any.
func (i Identity) Apply(pod *corev1.Pod) {
	if security := pod.Spec.SecurityContext; i.User != 0 {
		security.RunAsUser, security.RunAsGroup, security.FSGroup = new(i.User), new(i.Group), new(i.Group)
	}
}

// seLinuxLevel returns the one level of all the pods on a tenant's volumes. Without it each would get a random one, and the
// second pod on a volume would take the files away from etcd.
func (t Tenant) seLinuxLevel() string {
	const categories = 1024
	sum := sha256.Sum256([]byte(t.ID))
	a := binary.BigEndian.Uint16(sum[:]) % categories
	b := (a + 1 + binary.BigEndian.Uint16(sum[2:])%(categories-1)) % categories
	return cmp.Or(t.Identity.Level, fmt.Sprintf("s0:c%d,c%d", min(a, b), max(a, b)))
}
