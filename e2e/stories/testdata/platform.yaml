# What a platform team runs in the super cluster for its tenants.
apiVersion: v1
kind: Namespace
metadata: {name: platform}
---
apiVersion: v1
kind: Secret
metadata: {name: licence, namespace: platform}
stringData: {key: first}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: region, namespace: platform}
data: {name: north}
---
apiVersion: v1
kind: Pod
metadata: {name: catalogue, namespace: platform, labels: {app: catalogue}}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: main
      image: BUSYBOX
      command: [sh, -c, "echo -n shared >/tmp/page; httpd -p 9090 -h /tmp; exec httpd -f -p 8080 -h /tmp"]
      ports: [{name: http, containerPort: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: catalogue, namespace: platform}
spec: {selector: {app: catalogue}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: apps, namespace: platform}
spec:
  gatewayClassName: traefik
  listeners:
    - name: http
      port: 80
      protocol: HTTP
      allowedRoutes:
        namespaces: {from: Selector, selector: {matchLabels: {capn.cluster.x-k8s.io/workloads: "true"}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: certificates.stories.example.com}
spec:
  group: stories.example.com
  scope: Namespaced
  names: {kind: Certificate, plural: certificates}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: issuer, namespace: platform}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: issuer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: platform, name: issuer}]
---
apiVersion: v1
kind: Pod
metadata: {name: issuer, namespace: platform}
spec:
  serviceAccountName: issuer
  containers: [{name: main, image: "capn.local/issuer:sandbox"}]
