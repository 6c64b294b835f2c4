package backup

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
)

// Signing a URL makes no request, since the region is given.
func TestStoreIsCalledAtTheAddressThatWasWritten(t *testing.T) {
	access, err := FromSecret("store", map[string][]byte{"AWS_ACCESS_KEY_ID": []byte("a"), "AWS_SECRET_ACCESS_KEY": []byte("b")})
	require.NoError(t, err)
	for want, spec := range map[string]infrav1.BackupStore{
		"bucket.s3.eu-west-1.amazonaws.com/x":           {Endpoint: "https://s3.eu-west-1.amazonaws.com"},
		"bucket.s3.dualstack.eu-west-1.amazonaws.com/x": {Endpoint: "https://s3.dualstack.eu-west-1.amazonaws.com"},
		"s3.eu-west-1.amazonaws.com/bucket/x":           {Endpoint: "https://s3.eu-west-1.amazonaws.com", AddressingStyle: infrav1.AddressingPath},
		"store.example/bucket/x":                        {Endpoint: "https://store.example"},
		"bucket.store.example/x":                        {Endpoint: "https://store.example", AddressingStyle: infrav1.AddressingVirtualHosted},
	} {
		spec.Region, spec.Bucket = "eu-west-1", "bucket"
		store, err := Open(spec, access, Key{})
		require.NoError(t, err)

		address, err := store.s3.PresignedGetObject(t.Context(), spec.Bucket, "x", time.Minute, nil)

		require.NoError(t, err)
		assert.Equal(t, want, address.Host+address.Path)
	}
}
