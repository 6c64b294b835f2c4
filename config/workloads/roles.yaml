# The manager binds these in each workload namespace. Their names do not begin with capn-system, so that
# clusterctl delete and upgrade leave them to the tenants that are running.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-syncer
rules:
  - apiGroups: [""]
    resources: [pods, configmaps, secrets, services, persistentvolumeclaims]
    verbs: [get, list, watch, create, update, delete]
  - {apiGroups: [""], resources: [pods/status, pods/ephemeralcontainers, pods/resize], verbs: [update]}
  - {apiGroups: [""], resources: [events, resourcequotas], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-syncer-custom
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {capn.cluster.x-k8s.io/aggregate-to-syncer: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-worker
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [pods/exec, pods/attach, pods/portforward], verbs: [get, create]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
