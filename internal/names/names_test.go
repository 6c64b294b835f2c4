package names_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capn-provider/capn/internal/names"
)

// Running tenants depend on these values.
func TestNamesAreStable(t *testing.T) {
	assert.Equal(t, "demo-cp-x7k2p", names.Host("demo-cp-x7k2p"))
	assert.Equal(t, "m-1st-example-com-52e6db66", names.Host("1st.example.com"))
	assert.Equal(t, "m-apiserver-8fa8c3a4", names.Host(names.EndpointService))
	assert.Equal(t, "capn-default-demo-81df7bc6", names.HostNamespace("default", "demo", "tenant-one"))
	assert.Equal(t, "https://m.ns.svc:2380", names.PeerURL("m", "ns"))
	assert.Equal(t, "nested://tenant-one/m", names.ProviderID("tenant-one", "m"))
}

func TestAnyLegalNameGivesALegalAndDistinctOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	hosts := map[string]string{}
	for len(hosts) < 2000 {
		var name strings.Builder
		name.WriteString(strings.Repeat("a", random.IntN(3)*random.IntN(120)))
		for range 1 + random.IntN(12) {
			name.WriteByte("ab1.-"[random.IntN(5)])
		}
		if len(validation.IsDNS1123Subdomain(name.String())) > 0 {
			continue
		}
		host := names.Host(name.String())
		require.Empty(t, validation.IsDNS1035Label(names.Pod(host, names.ControllersPod)), name.String())
		require.Empty(t, validation.IsDNS1123Label(names.HostNamespace("1", name.String(), "tenant-one")), name.String())
		if other, taken := hosts[host]; taken {
			require.Equal(t, other, name.String())
		}
		hosts[host] = name.String()
	}
}
