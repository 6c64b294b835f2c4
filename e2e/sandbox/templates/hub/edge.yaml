apiVersion: v1
kind: Namespace
metadata: {name: edge}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: traefik}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: tenants, namespace: edge}
spec:
  gatewayClassName: traefik
  listeners:
    - name: tls
      port: 443
      protocol: TLS
      tls: {mode: Passthrough}
      allowedRoutes:
        namespaces:
          from: Selector
          selector: {matchExpressions: [{key: capn.cluster.x-k8s.io/tenant, operator: Exists}]}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: traefik
  annotations: {ingressclass.kubernetes.io/is-default-class: "true"}
spec: {controller: traefik.io/ingress-controller}
---
# Traefik passes TLS through only for this class, whose annotations are those of ingress-nginx.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: nginx}
spec: {controller: k8s.io/ingress-nginx}
