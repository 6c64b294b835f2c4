package etchosts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capn-provider/capn/internal/etchosts"
)

func TestEachAddressGetsTheFullNameAndAliasesStay(t *testing.T) {
	const (
		full    = "ring-0.ring.default.svc.cluster.local"
		head    = "# Kubernetes-managed hosts file.\n127.0.0.1\tlocalhost\n"
		aliases = "\n# Entries added by HostAliases.\n192.0.2.1\tring-0\n"
		want    = head + "10.1.0.1\t" + full + "\tring-0\nfd00::1\t" + full + "\tring-0\n"
	)
	for _, name := range []string{"ring-0", full} {
		given := head + "10.1.0.1\t" + name + "\nfd00::1\t" + name + "\n"

		assert.Equal(t, want, etchosts.WithFullName(given, full))
		assert.Equal(t, want+aliases, etchosts.WithFullName(given+aliases, full))
	}
}
