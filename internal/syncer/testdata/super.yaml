apiVersion: v1
kind: Namespace
metadata: {name: workloads, labels: {pod-security.kubernetes.io/enforce: baseline}}
---
apiVersion: v1
kind: Service
metadata: {name: endpoint, namespace: default}
spec: {clusterIP: 10.0.0.2, ports: [{port: 443}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widgets}
rules: [{apiGroups: [example.com], resources: [widgets], verbs: [list, watch, create, update, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: widgets, namespace: workloads}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: widgets}
subjects: [{kind: User, name: syncer}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: syncer, namespace: workloads}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: capn-syncer}
subjects: [{kind: User, name: syncer}]
