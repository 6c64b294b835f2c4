apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  # clusterctl delete removes only the cluster-wide RBAC whose name begins with the namespace.
  name: capn-system-manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capn-system-manager}
subjects:
  - {kind: ServiceAccount, name: capn-manager}
---
# The rights to other providers' cluster objects. The operator adds a ClusterRole with this label for each provider.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-system-worker-infrastructure
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {capn.cluster.x-k8s.io/aggregate-to-manager: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capn-system-worker-infrastructure
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capn-system-worker-infrastructure}
subjects:
  - {kind: ServiceAccount, name: capn-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: capn-leader-election
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capn-leader-election
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: capn-leader-election}
subjects:
  - {kind: ServiceAccount, name: capn-manager}
---
# For the operator to bind to Prometheus.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-system-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
