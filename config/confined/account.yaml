apiVersion: v1
kind: ServiceAccount
metadata:
  name: capn-manager
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capn-system-host
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capn-system-host}
subjects:
  - {kind: ServiceAccount, name: capn-manager}
