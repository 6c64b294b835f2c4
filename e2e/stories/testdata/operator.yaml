apiVersion: v1
kind: ServiceAccount
metadata: {name: operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: default, name: operator}]
---
apiVersion: v1
kind: Pod
metadata: {name: operator, labels: {app: operator}}
spec:
  serviceAccountName: operator
  containers: [{name: operator, image: "capn.local/operator:sandbox", readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}}]
---
apiVersion: v1
kind: Service
metadata: {name: operator}
spec: {selector: {app: operator}, ports: [{port: 443, targetPort: 8443}]}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.stories.example.com}
spec:
  group: stories.example.com
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 10
  insecureSkipTLSVerify: true
  service: {namespace: default, name: operator}
