//go:build slow

package stories

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/capn-provider/capn/e2e/sandbox"
)

// parityObjects are what the generated pods refer to. Some of their keys are also the names of variables for Services.
const parityObjects = `
{apiVersion: v1, kind: Service, metadata: {name: my-db}, spec: {ports: [{name: sql, port: 5432}, {name: stats, port: 9, protocol: UDP}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {MY_DB_PORT: "1", SHARED: from-settings, PRICE: $(SHARED)}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {KUBERNETES_SERVICE_PORT: "2", SHARED: from-keys}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}
`

// report prints what a container sees. Of a token it says only whether that can be read, since the manual gives its mode.
const report = `exec 2>&1; echo "argument: $0"; id; hostname; hostname -f; env | sort; cat /etc/hosts /etc/resolv.conf /memory/seen; stat -f -c %b /memory
for file in $(find /volumes /var/run/secrets -name '..*' -prune -o -type l -print 2>/dev/null | sort); do
  if ! cat "$file" >/dev/null 2>&1; then content=unreadable; else content=readable; fi
  case $file in
  */token | */ca.crt) echo "$file $content" ;;
  *) echo "$file $(stat -Lc '%a %u %g' "$file") $content $(cat "$file" 2>/dev/null)" ;;
  esac
done`

// podGenerator makes pods, as YAML, that print what a kubelet has given them.
type podGenerator struct{ *rand.Rand }

func (g podGenerator) one(choices ...string) string { return choices[g.IntN(len(choices))] }

// some returns a list of about half of the choices, in any order.
func (g podGenerator) some(choices ...string) string {
	var chosen []string
	for _, i := range g.Perm(len(choices)) {
		if g.IntN(2) == 0 {
			chosen = append(chosen, choices[i])
		}
	}
	return "[" + strings.Join(chosen, ", ") + "]"
}

func (g podGenerator) pod(name string) string {
	fields := []string{
		"restartPolicy: Never",
		"serviceAccountName: app",
		"automountServiceAccountToken: " + g.one("null", "false"),
		"enableServiceLinks: " + g.one("null", "true", "false"),
		"hostname: " + g.one(`""`, "own-name"),
		"subdomain: " + g.one(`""`, "headless"),
		"hostAliases: " + g.some("{ip: 192.0.2.1, hostnames: [a.example, b.example]}", "{ip: 192.0.2.2, hostnames: [c]}"),
		"dnsConfig: {searches: " + g.some("corp.example", "cluster.local") + ", options: " + g.one("[]", `[{name: ndots, value: "2"}]`) + "}",
		"securityContext: " + g.one("{}", "{runAsUser: 0}", "{runAsUser: 1000}", "{runAsUser: 1000, runAsGroup: 7}", "{runAsUser: 1000, fsGroup: 2000}", "{fsGroup: 2000}"),
		"volumes: " + g.volumes(),
		"containers: [" + g.container() + "]",
		"initContainers: " + g.one("[]", fmt.Sprintf(`[{name: first, image: %q, command: [sh, -c, "hostname -f >/memory/seen"],
			resources: {limits: {memory: 40Mi}}, volumeMounts: [{name: memory, mountPath: /memory}]}]`, sandbox.BusyboxImage)),
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: parity, tier: %s}, annotations: {note: '%s'}}, spec: {%s}}`,
		name, g.one("front", `""`), g.one("plain", "$(SHARED) $$", `"quoted" é`), strings.Join(fields, ", "))
}

func (g podGenerator) volumes() string {
	mode := func() string { return g.one("null", "256", "288", "384", "493") } // 0400, 0440, 0600 and 0755
	fields := `[{path: labels, fieldRef: {fieldPath: metadata.labels}}, {path: name, mode: ` + mode() + `, fieldRef: {fieldPath: metadata.name}},
		{path: note, fieldRef: {fieldPath: "metadata.annotations['note']"}}]`
	return fmt.Sprintf(`[{name: memory, emptyDir: {medium: Memory}}, {name: settings, configMap: {name: settings, defaultMode: %s, items: %s}}, {name: keys, secret: {secretName: keys, defaultMode: %s}},
		{name: fields, downwardAPI: {defaultMode: %s, items: %s}}, {name: all, projected: {defaultMode: %s, sources: %s}}]`,
		mode(), g.some("{key: SHARED, path: shared, mode: 292}", "{key: PRICE, path: price}"), mode(), mode(), fields, mode(),
		g.one("[{serviceAccountToken: {path: token}}]", "[{serviceAccountToken: {path: token, audience: vault}}, {secret: {name: keys}}, {configMap: {name: absent, optional: true}}]"))
}

func (g podGenerator) container() string {
	fieldRef := func(name, path string) string {
		return `{name: ` + name + `, valueFrom: {fieldRef: {fieldPath: "` + path + `"}}}`
	}
	sources := g.some("{configMapRef: {name: settings}}", "{secretRef: {name: keys}}", "{prefix: MY_DB_, configMapRef: {name: settings}}",
		"{secretRef: {name: absent, optional: true}}")
	variables := g.some(
		"{name: SHARED, value: literal}", "{name: MY_DB_SERVICE_HOST, value: own}", `{name: EXPANDED, value: "$(SHARED) $(MY_DB_SERVICE_PORT) $(NOTE) $(NONE) $$(SHARED)"}`,
		"{name: KEY, valueFrom: {secretKeyRef: {name: keys, key: SHARED}}}", "{name: MY_DB_PORT, valueFrom: {configMapKeyRef: {name: settings, key: none, optional: true}}}",
		fieldRef("NAME", "metadata.name"), fieldRef("NAMESPACE", "metadata.namespace"), fieldRef("ACCOUNT", "spec.serviceAccountName"), fieldRef("IP", "status.podIP"),
		fieldRef("TIER", "metadata.labels['tier']"), fieldRef("NOTE", "metadata.annotations['note']"), fieldRef("UNSET", "metadata.labels['unset']"))
	mounts := []string{"{name: memory, mountPath: /memory}"}
	for _, volume := range []string{"settings", "keys", "fields", "all"} {
		mounts = append(mounts, "{name: "+volume+", mountPath: /volumes/"+volume+"}")
	}
	return fmt.Sprintf(`{name: main, image: %q, command: [sh, -c, %q, "$(MY_DB_PORT) $(SHARED)"], envFrom: %s, env: %s, volumeMounts: [%s], resources: %s}`,
		sandbox.BusyboxImage, report, sources, variables, strings.Join(mounts, ", "), g.one("{limits: {memory: 48Mi}}", "{requests: {cpu: 5m}, limits: {cpu: 1, memory: 128Mi}}"))
}
