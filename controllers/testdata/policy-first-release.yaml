imageRepositories: [registry.k8s.io, mirror.example.com/kubernetes]
priorityClasses: [control-plane]
storageClasses: [fast]
endpoints:
  types: [TLSRoute]                  # beside ClusterIP
  domains: [clusters.example.com]    # for the host of a TLSRoute or an Ingress
  annotations: [external-dns.alpha.kubernetes.io/hostname]
hostNamespace:
  labels: {team: platform}
  annotations: {cost-centre: "42"}
  quota: {requests.memory: 8Gi, requests.storage: 64Gi}
  egress:
    - to: [{ipBlock: {cidr: 192.0.2.10/32}}]
      ports: [{port: 443, protocol: TCP}]
  metricsFrom: [{namespaceSelector: {}}]
workloads:
  podSecurity: baseline
  quota: {pods: 200, requests.cpu: 32, requests.storage: 100Gi, services.loadbalancers: 1, services.nodeports: 4}
  defaultResources: {requests: {cpu: 50m}}
  placement: {nodeSelector: {pool: tenants}, runtimeClassName: gvisor}
  ingressFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}
  egressTo:
    - ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8, 169.254.0.0/16]}
  endpointRanges: [192.0.2.0/24]
  ingressDomains: ["{name}.{namespace}.apps.example.com"]
  ingressClassName: shared
  storageClasses: [standard]
  annotations: [service.beta.kubernetes.io/*]
  customResources: [{group: example.com, version: v1, kind: Database}]
