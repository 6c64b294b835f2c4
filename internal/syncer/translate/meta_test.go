package translate_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capn-provider/capn/api/v1alpha1"
	"github.com/capn-provider/capn/internal/syncer/translate"
)

func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), value))
	return value
}

func matches(t *testing.T, selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	require.NoError(t, err)
	return parsed.Matches(set)
}

func TestStoredNamesNeverChange(t *testing.T) {
	assert.Equal(t, "web-default-qkz232oqbtiwiksn", translate.Name("default", "web"))
	assert.Equal(t, map[string]string{"capn.cluster.x-k8s.io/namespace": "default", "label.capn.cluster.x-k8s.io/name-ohnpummoykiry6mo": "web"},
		translate.Labels("default", map[string]string{"app.kubernetes.io/name": "web"}))
	pod := decode[corev1.Pod](t, `{metadata: {namespace: a, name: b, uid: c}, spec: {volumes: [{projected: {sources: [{serviceAccountToken: {audience: d, expirationSeconds: 600}}]}}]}}`)
	assert.Equal(t, "b-tokens-c-a-dpyf37sobxdsn3io", translate.TokensName(pod))
	assert.Contains(t, translate.Tokens(pod), "token-jy6yjmeqgiqkpwyb")
}

func TestNamesAreLegalAndNeverCollide(t *testing.T) {
	long, seen := strings.Repeat("a", 62), map[string]bool{}
	for _, namespace := range []string{"a", "a-b", "b", "b-a", "1", long + "a", long + "b"} {
		for _, name := range []string{"a", "a-b", "a.b", "b", "1", "A:b", strings.Repeat("a", 253), strings.Repeat("a", 252) + "b"} {
			copied := translate.Name(namespace, name)

			assert.Empty(t, validation.IsDNS1035Label(copied))
			assert.NotContains(t, seen, copied)
			seen[copied] = true
		}
	}
}

func TestSelectorsSelectTheCopiesOfWhatTheySelected(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	key := func() string { return pick("app", "a.example/app", translate.NamespaceLabel, strings.Repeat("k", 63)) }
	for range 2000 {
		set, namespace := labels.Set{key(): pick("a", "b"), key(): pick("a", "b")}, pick("a", "b")
		requirement := metav1.LabelSelectorRequirement{Key: key(), Operator: metav1.LabelSelectorOperator(pick("In", "NotIn", "Exists", "DoesNotExist"))}
		if strings.HasSuffix(string(requirement.Operator), "In") {
			requirement.Values = []string{"a"}
		}
		selector := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}
		if random.IntN(2) == 0 {
			selector.MatchLabels = labels.Set{key(): "a"}
		}

		copied := translate.Labels(namespace, set)

		require.Empty(t, metavalidation.ValidateLabels(copied, nil))
		require.Equal(t, namespace == "a" && matches(t, selector, set), matches(t, translate.Selector(selector, "a"), copied), "%v %v", selector, set)
	}
}

func TestOnlyAllowedAnnotationsPassAndTheSuperClustersStay(t *testing.T) {
	c := translate.Config{Policy: infrav1.WorkloadPolicy{Annotations: []string{"lb.example/*", "capn.cluster.x-k8s.io/*"}}}
	original := decode[corev1.Service](t, `{metadata: {namespace: a, name: b, annotations: {lb.example/size: big, snippet: x, capn.cluster.x-k8s.io/reserved: x}}}`)
	copied := decode[corev1.Service](t, `{metadata: {labels: {theirs: x}, annotations: {theirs: x}}}`)

	c.Stamp(copied, original)
	assert.Equal(t, "big", copied.Annotations["lb.example/size"])
	assert.NotContains(t, copied.Annotations, "snippet")
	assert.NotContains(t, copied.Annotations, "capn.cluster.x-k8s.io/reserved")

	original.Annotations = nil
	c.Stamp(copied, original)
	assert.Equal(t, map[string]string{"theirs": "x", translate.OriginAnnotation: "a/b", translate.UIDAnnotation: ""}, copied.Annotations)
	assert.Contains(t, copied.Labels, "theirs")
}
