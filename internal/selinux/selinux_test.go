package selinux

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAnSELinuxLabelCounts(t *testing.T) {
	for text, want := range map[string]bool{
		"system_u:system_r:container_t:s0:c1,c2\x00": true, "system_u:system_r:spc_t:s0": true,
		"": false, "kernel\x00": false, "unconfined\n": false, "cri-containerd.apparmor.d (enforce)\n": false,
	} {
		assert.Equal(t, want, isLabel(text), text)
	}
}
