package syncer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func addWidget(t *testing.T, namespace, spec string) *unstructured.Unstructured {
	return add[unstructured.Unstructured](t, namespace, `{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: `+spec+`}`)
}

func inWorkloads(name any) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: config.Namespace, Name: name.(string)}
}

func TestCustomResourceHasItsSpecCopiedDownAndItsStatusUp(t *testing.T) {
	widget := addWidget(t, newNamespace(t), `{size: small}`)
	copied := awaitCopy(t, widget)

	tenant.patch(t, widget, `{spec: {size: large}}`)
	super.await(t, copied, func(c *assert.CollectT) { require.Equal(c, widget.Object["spec"], copied.Object["spec"]) })
	super.setStatus(t, copied, `{ready: true, observedGeneration: 2}`)
	tenant.await(t, widget, func(c *assert.CollectT) { require.Equal(c, copied.Object["status"], widget.Object["status"]) })

	tenant.remove(t, widget)
	super.awaitGone(t, copied)
}

func TestCustomResourceTakesAlongWhatItNames(t *testing.T) {
	namespace := newNamespace(t)
	add[corev1.ConfigMap](t, namespace, `{metadata: {name: settings}, data: {a: b}}`)
	widget := addWidget(t, namespace, `{parts: [{secret: keys, settings: settings}]}`)
	part := awaitCopy(t, widget).Object["spec"].(map[string]any)["parts"].([]any)[0].(map[string]any)
	secret, settings := &corev1.Secret{ObjectMeta: inWorkloads(part["secret"])}, &corev1.ConfigMap{ObjectMeta: inWorkloads(part["settings"])}
	super.await(t, settings, func(c *assert.CollectT) { require.Equal(c, "b", settings.Data["a"]) })

	late := add[corev1.Secret](t, namespace, `{metadata: {name: keys}, stringData: {key: first}}`)
	super.await(t, secret, func(c *assert.CollectT) { require.Equal(c, "first", string(secret.Data["key"])) })
	tenant.patch(t, late, `{stringData: {key: second}}`)
	super.await(t, secret, func(c *assert.CollectT) { require.Equal(c, "second", string(secret.Data["key"])) })

	tenant.patch(t, widget, `{spec: {parts: [{settings: settings}]}}`)
	super.awaitGone(t, secret)
	super.get(t, settings)
}

func TestOperatorsSecretsComeBackAndOverwriteNothing(t *testing.T) {
	namespace := newNamespace(t)
	own := add[corev1.Secret](t, namespace, `{metadata: {name: w-login}, stringData: {key: own}}`)
	widget := addWidget(t, namespace, `{into: result}`)
	copied := awaitCopy(t, widget)
	made := &corev1.Secret{ObjectMeta: inWorkloads(copied.Object["spec"].(map[string]any)["into"]), StringData: map[string]string{"key": "first"}}
	require.NoError(t, super.Create(t.Context(), made))
	require.NoError(t, super.Create(t.Context(), &corev1.Secret{ObjectMeta: inWorkloads(copied.GetName() + "-login"), StringData: map[string]string{"key": "theirs"}}))

	returned := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "result"}}
	tenant.await(t, returned, func(c *assert.CollectT) { require.Equal(c, "first", string(returned.Data["key"])) })
	assert.Equal(t, widget.GetUID(), returned.OwnerReferences[0].UID)
	super.patch(t, made, `{stringData: {key: second}}`)
	tenant.await(t, returned, func(c *assert.CollectT) { require.Equal(c, "second", string(returned.Data["key"])) })
	super.setStatus(t, copied, `{message: "wrote `+made.Name+`"}`)
	tenant.await(t, widget, func(c *assert.CollectT) {
		require.Equal(c, map[string]any{"message": "wrote result"}, widget.Object["status"])
	})

	awaitEvent(t, widget, "Secret w-login")
	tenant.get(t, own)
	assert.Equal(t, "own", string(own.Data["key"]))
}

func TestRefusedChangeLeavesTheOperatorsObject(t *testing.T) {
	widget := addWidget(t, newNamespace(t), `{hosts: [a.apps.example.com], into: first}`)
	copied := awaitCopy(t, widget)
	before := copied.DeepCopy().Object["spec"].(map[string]any)

	tenant.patch(t, widget, `{spec: {hosts: [a.apps.example.com, bank.example.com], into: second}}`)

	awaitEvent(t, widget, "bank.example.com")
	require.NoError(t, super.Create(t.Context(), &corev1.Secret{ObjectMeta: inWorkloads(before["into"])}))
	tenant.await(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: widget.GetNamespace(), Name: "first"}}, func(*assert.CollectT) {})
	super.get(t, copied)
	assert.Equal(t, before, copied.Object["spec"])
}
