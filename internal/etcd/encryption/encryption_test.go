package encryption_test

import (
	"bytes"
	"crypto/aes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"k8s.io/apiserver/pkg/storage/value"
	aestransformer "k8s.io/apiserver/pkg/storage/value/encrypt/aes"
	"k8s.io/apiserver/pkg/storage/value/encrypt/secretbox"
	"sigs.k8s.io/yaml"

	"github.com/capn-provider/capn/internal/etcd/encryption"
)

const identity = "{identity: {}}"

func secret(seed byte) []byte { return bytes.Repeat([]byte{seed}, 32) }

func provider(kind, name string, seed byte) string {
	return fmt.Sprintf("{%s: {keys: [{name: %s, secret: %s}]}}", kind, name, base64.StdEncoding.EncodeToString(secret(seed)))
}

func rule(resource string, providers ...string) string {
	return fmt.Sprintf("{resources: [%q], providers: [%s]}", resource, strings.Join(providers, ", "))
}

func config(rules ...string) string { return "resources: [" + strings.Join(rules, ", ") + "]" }

func object(t *testing.T, apiVersion, kind string) []byte {
	message, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: apiVersion, Kind: kind}}).Marshal()
	require.NoError(t, err)
	return append([]byte("k8s\x00"), message...)
}

// encrypt uses the key of seed 1, named "one".
func encrypt(t *testing.T, kind, key string, plain []byte) []byte {
	block, err := aes.NewCipher(secret(1))
	require.NoError(t, err)
	gcm, err := aestransformer.NewGCMTransformer(block)
	require.NoError(t, err)
	transformers := map[string]value.Transformer{"aescbc": aestransformer.NewCBCTransformer(block), "aesgcm": gcm, "secretbox": secretbox.NewSecretboxTransformer([32]byte(secret(1)))}
	ciphertext, err := transformers[kind].TransformToStorage(t.Context(), plain, value.DefaultContext(key))
	require.NoError(t, err)
	return append([]byte("k8s:enc:"+kind+":v1:one:"), ciphertext...)
}

func unreadable(t *testing.T, question encryption.Question, data map[string][]byte) []string {
	check, err := encryption.NewCheck(question)
	require.NoError(t, err)
	for key, stored := range data {
		check.Add(key, stored)
	}
	return check.Unreadable()
}

func TestEncryptedDataNeedsItsKeyInTheRuleForItsResource(t *testing.T) {
	const key = "/registry/secrets/default/a"
	for _, kind := range []string{"aescbc", "aesgcm", "secretbox"} {
		data, right := map[string][]byte{key: encrypt(t, kind, key, object(t, "v1", "Secret"))}, provider(kind, "one", 1)
		for present, reads := range map[string]bool{
			config(rule("secrets", right)):                                     true,
			config(rule("secrets", identity, provider(kind, "two", 2), right)): true,
			config(rule("*.", right)):                                          true,
			config(rule("*.*", right)):                                         true,
			"":                                                                 false,
			config(rule("secrets", provider(kind, "one", 2))):     false,
			config(rule("secrets", provider(kind, "renamed", 1))): false,
			config(rule("configmaps", right)):                     false,
			config(rule("secrets", identity), rule("*.*", right)): false,
		} {
			want := []string{`secrets (` + kind + ` key "one")`}
			if reads {
				want = want[:0]
			}
			assert.Equal(t, want, unreadable(t, encryption.Question{Present: present}, data), present)
		}
	}
}

func TestKMSDataNeedsItsPluginInTheRuleForItsResource(t *testing.T) {
	const kms = "{kms: {apiVersion: v2, name: vault}}"
	for _, tc := range []struct {
		folder, version, present string
		reads                    bool
	}{
		{"secrets", "v2", config(rule("secrets", identity, kms)), true},
		{"secrets", "v2", config(rule("*.", kms)), true},
		{"secrets", "v1", config(rule("secrets", "{kms: {name: vault}}")), true},
		{"secrets", "v1", config(rule("secrets", kms)), false},
		{"secrets", "v2", "", false},
		{"secrets", "v2", config(rule("secrets", "{kms: {apiVersion: v2, name: vau}}")), false},
		{"secrets", "v2", config(rule("secrets", provider("aescbc", "vault", 1))), false},
		{"secrets", "v2", config(rule("configmaps", kms)), false},
		{"secrets", "v2", config(rule("secrets", identity), rule("*.*", kms)), false},
		{"deployments", "v2", config(rule("*.apps", kms)), true},
		{"deployments", "v2", config(rule("*.", kms)), false},
		{"minions", "v2", config(rule("nodes", kms)), true},
		{"services/specs", "v2", config(rule("services", kms)), true},
		{"services/endpoints", "v2", config(rule("endpoints", kms)), true},
		{"example.com/secrets", "v2", config(rule("secrets.example.com", kms)), true},
		{"example.com/secrets", "v2", config(rule("secrets", kms)), false},
	} {
		data := map[string][]byte{"/registry/" + tc.folder + "/default/a": []byte("k8s:enc:kms:" + tc.version + ":vault:ciphertext")}
		want := []string{tc.folder + ` (kms key "vault")`}
		if tc.reads {
			want = want[:0]
		}
		assert.Equal(t, want, unreadable(t, encryption.Question{Present: tc.present}, data), "%+v", tc)
	}
}

func TestPlainDataNeedsIdentityWhereARuleCoversIt(t *testing.T) {
	data := map[string][]byte{
		"/own/deployments/default/a":         object(t, "apps/v1", "Deployment"),
		"/own/minions/a":                     object(t, "v1", "Node"),
		"/own/services/endpoints/default/a":  object(t, "v1", "Endpoints"),
		"/own/services/specs/default/a":      object(t, "v1", "Service"),
		"/own/masterleases/192.0.2.1":        object(t, "v1", "Endpoints"),
		"/own/example.com/octopi/default/a":  []byte(`{"apiVersion": "example.com/v1", "kind": "Octopus"}`),
		"/registry/deployments/another/data": object(t, "v1", "Secret"),
		"compact_rev_key":                    []byte("7"),
	}
	key := provider("aescbc", "one", 1)
	question := encryption.Question{EtcdPrefix: "own/", Present: config(
		rule("*.apps", key), rule("nodes", key, identity), rule("endpoints", key), rule("octopi.example.com", key), rule("secrets", key))}
	assert.Equal(t, []string{"deployments (not encrypted)", "example.com/octopi (not encrypted)", "services/endpoints (not encrypted)"}, unreadable(t, question, data))

	question.Former = question.Present
	assert.Empty(t, unreadable(t, question, data), "the original could not read them either")
}

func TestMergedConfigurationWritesAsThePresentOneAndReadsBoth(t *testing.T) {
	const key = "/registry/configmaps/default/a"
	data := map[string][]byte{key: encrypt(t, "aesgcm", key, object(t, "v1", "ConfigMap")), "/registry/pods/default/a": object(t, "v1", "Pod")}
	present, former := config(rule("*.", provider("secretbox", "two", 2))), config(rule("configmaps", provider("aesgcm", "one", 1)))
	require.Len(t, unreadable(t, encryption.Question{Present: present, Former: former}, data), 2)

	merged, err := encryption.Merge(present, former)

	require.NoError(t, err)
	assert.Empty(t, unreadable(t, encryption.Question{Present: merged}, data))
	var decoded apiserverv1.EncryptionConfiguration
	require.NoError(t, yaml.UnmarshalStrict([]byte(merged), &decoded))
	require.Len(t, decoded.Resources, 2)
	for i, name := range []string{"configmaps", "*."} {
		assert.Equal(t, []string{name}, decoded.Resources[i].Resources)
		assert.NotNil(t, decoded.Resources[i].Providers[0].Secretbox)
	}
}

func TestErrorQuotesNoConfiguration(t *testing.T) {
	_, err := encryption.Merge("resources: *hunter2", "")
	require.EqualError(t, err, "the EncryptionConfiguration is not valid")
}
