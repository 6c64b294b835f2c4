---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nestedclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: NestedCluster
    listKind: NestedClusterList
    plural: nestedclusters
    singular: nestedcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
      name: Cluster
      type: string
    - jsonPath: .status.summary.api
      name: API
      type: string
    - jsonPath: .status.summary.version
      name: Version
      type: string
    - jsonPath: .status.summary.superCluster
      name: Super Cluster
      type: string
    - jsonPath: .status.summary.lastBackupAt
      name: Last Backup
      type: date
    - jsonPath: .status.summary.problem
      name: Problem
      type: string
    - jsonPath: .spec.hostNamespace
      name: Host Namespace
      priority: 1
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      priority: 1
      type: string
    - jsonPath: .status.policy
      name: Policy
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Movable")].reason
      name: Movable
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Paused")].status
      name: Paused
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NestedCluster is the infrastructure of a cluster whose control plane machines are pods:
          a namespace in the super cluster and a Service that is the control plane endpoint.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: spec says where the tenant runs and what happens to its data.
              Every field is optional.
            properties:
              controlPlaneEndpoint:
                description: |-
                  controlPlaneEndpoint is the address of the tenant's API. Written once; the manager takes it from
                  the Cluster or from endpoint, and by default it is apiserver.<hostNamespace>.svc on port 6443.
                minProperties: 1
                properties:
                  host:
                    description: host is the hostname on which the API server is serving.
                    maxLength: 512
                    minLength: 1
                    type: string
                  port:
                    description: port is the port on which the API server is serving.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: set both host and port, or leave controlPlaneEndpoint out
                  rule: has(self.host) && has(self.port)
                - message: host must be a DNS name or an IP address, without a scheme
                    or a port
                  rule: '!has(self.host) || isIP(self.host) || self.host.matches(''^[A-Za-z0-9]([-.A-Za-z0-9]*[A-Za-z0-9])?$'')'
              deletionPolicy:
                default: Delete
                description: |-
                  deletionPolicy is what happens to the etcd volumes and keys when the cluster is deleted.
                  Delete removes the host namespace. Retain stops the pods and keeps the namespace, which a new
                  NestedCluster with the same name, tenantID and hostNamespace adopts.
                enum:
                - Delete
                - Retain
                type: string
              endpoint:
                default:
                  type: ClusterIP
                description: endpoint says how clients reach the tenant's API.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: annotations go on the Service, TLSRoute or Ingress.
                    maxProperties: 64
                    type: object
                  gateway:
                    description: |-
                      gateway is what the TLSRoute attaches to. It needs a TLS listener in Passthrough mode that allows routes from
                      host namespaces.
                    properties:
                      name:
                        description: name is the Gateway's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: namespace is the Gateway's namespace.
                        maxLength: 63
                        minLength: 1
                        type: string
                      sectionName:
                        description: sectionName is one of the Gateway's listeners.
                          The default is all that fit.
                        maxLength: 253
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  host:
                    description: |-
                      host is the DNS name or IP address that clients use. You make it lead to the nodes, the load balancer, the
                      Gateway or the ingress controller. NodePort, TLSRoute and Ingress need one. For LoadBalancer the default is the
                      address that the load balancer reports.
                    maxLength: 253
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: host must be a DNS name in lower case or an IP address,
                        without a scheme or a port
                      rule: isIP(self) || self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                  ingressClassName:
                    description: ingressClassName is the Ingress's class. The default
                      is the super cluster's.
                    maxLength: 253
                    minLength: 1
                    type: string
                  loadBalancer:
                    description: loadBalancer has the settings of type LoadBalancer.
                    properties:
                      className:
                        description: className is the Service's loadBalancerClass,
                          which the super cluster does not let change.
                        maxLength: 317
                        type: string
                      sourceRanges:
                        description: sourceRanges are the CIDRs of the clients to
                          let in. Include those of Cluster API's controllers.
                        items:
                          maxLength: 43
                          type: string
                          x-kubernetes-validations:
                          - message: write each range as a CIDR, such as 192.0.2.0/24
                            rule: isCIDR(self)
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                    type: object
                  port:
                    description: |-
                      port is the port that clients use. The default is 443 for TLSRoute and Ingress, any free port for NodePort,
                      and otherwise 6443.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  type:
                    default: ClusterIP
                    description: |-
                      type is ClusterIP (the super cluster's network only), NodePort, LoadBalancer, TLSRoute (through a Gateway) or
                      Ingress (through a controller that passes TLS through). It cannot be changed later.
                    enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    - TLSRoute
                    - Ingress
                    type: string
                    x-kubernetes-validations:
                    - message: endpoint.type cannot be changed; create a new cluster
                      rule: self == oldSelf
                type: object
                x-kubernetes-validations:
                - fieldPath: .host
                  message: host is in the cluster's certificates and cannot be changed
                    or removed; keep the current value, or create a new cluster
                  rule: '!has(oldSelf.host) || (has(self.host) && self.host == oldSelf.host)'
                - fieldPath: .port
                  message: port is in the cluster's kubeconfigs and cannot be changed
                    or removed; keep the current value, or create a new cluster
                  rule: '!has(oldSelf.port) || (has(self.port) && self.port == oldSelf.port)'
                - fieldPath: .gateway
                  message: type TLSRoute needs a gateway, and no other type takes
                    one
                  rule: has(self.gateway) == (self.type == 'TLSRoute')
                - fieldPath: .ingressClassName
                  message: remove ingressClassName, or set type to Ingress
                  rule: '!has(self.ingressClassName) || self.type == ''Ingress'''
                - fieldPath: .loadBalancer
                  message: remove loadBalancer, or set type to LoadBalancer
                  rule: '!has(self.loadBalancer) || self.type == ''LoadBalancer'''
                - fieldPath: .annotations
                  message: type ClusterIP has no object to annotate; remove annotations,
                    or choose another type
                  rule: '!has(self.annotations) || self.type != ''ClusterIP'''
                - fieldPath: .port
                  message: the ClusterIP Service's port is 6443; remove port, or set
                    the host that has it
                  rule: '!has(self.port) || has(self.host) || self.type != ''ClusterIP'''
                - fieldPath: .host
                  message: types TLSRoute and Ingress tell tenants apart by name;
                    use a DNS name that leads to the shared load balancer
                  rule: '!(self.type in [''TLSRoute'', ''Ingress'']) || !has(self.host)
                    || !isIP(self.host)'
              hibernated:
                description: hibernated stops every pod of the tenant and keeps its
                  data, its Machines and its addresses.
                type: boolean
              hostNamespace:
                description: |-
                  hostNamespace is the namespace in the super cluster that holds the tenant's pods, volumes and keys.
                  The manager creates it and refuses one that is not this tenant's. A new one must begin with capn-. Written once; the default is made from
                  this object's namespace, name and tenantID.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              initialRestore:
                description: |-
                  initialRestore names a NestedRestore from whose backup a new tenant takes its data and its keys.
                  The tenant waits for it, and never starts empty. It has no effect once the tenant has had data.
                maxLength: 253
                minLength: 1
                type: string
              superCluster:
                description: |-
                  superCluster chooses the cluster that runs the pods. The default is the management cluster.
                  It cannot be added or removed later.
                properties:
                  kubeconfigSecretRef:
                    description: |-
                      kubeconfigSecretRef is a Secret in this object's namespace that holds the super cluster's kubeconfig. A new tenant
                      needs a policy with superClusters.ownKubeconfigs for it. The kubeconfig must carry its credentials, and may name no
                      program, file or proxy.
                    properties:
                      key:
                        default: value
                        description: key is the entry to read.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: name is the Secret's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  name:
                    description: |-
                      name is a NestedSuperCluster's. With a selector, the manager writes it once. It takes precedence over the other
                      fields, and cannot be changed unless there is a kubeconfigSecretRef beside it.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  selector:
                    description: |-
                      selector selects NestedSuperClusters by their labels, and {} selects all. The manager picks the one with the most
                      room among those that the policy allows.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              maxLength: 253
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                maxLength: 63
                                pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: give values to the operators In and NotIn, and
                              to no other
                            rule: (self.operator == 'In' || self.operator == 'NotIn')
                              == (has(self.values) && size(self.values) > 0)
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        maxProperties: 16
                        type: object
                        x-kubernetes-validations:
                        - message: write each key as a label's key, such as example.com/team
                          rule: self.all(key, !format.qualifiedName().validate(key).hasValue())
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
                x-kubernetes-validations:
                - message: give a name, a selector or a kubeconfigSecretRef, or leave
                    superCluster out
                  rule: has(self.name) || has(self.selector) || has(self.kubeconfigSecretRef)
                - message: give either a selector or a kubeconfigSecretRef
                  rule: '!has(self.selector) || !has(self.kubeconfigSecretRef)'
              tenantAccess:
                default: Full
                description: |-
                  tenantAccess is what the tenant's administrators see of their control plane.
                  Full is what a kubeadm cluster offers: flags, logs, exec and port-forward.
                  HealthChecksOnly shows health alone, and allows only the port-forwards that KubeadmControlPlane needs.
                enum:
                - Full
                - HealthChecksOnly
                type: string
              tenantID:
                description: |-
                  tenantID ties this object to its host namespace. The manager writes a random value once.
                  Set it yourself only to adopt the data that deletionPolicy Retain left behind. With a tenantID of yours, no empty
                  tenant starts.
                maxLength: 63
                minLength: 8
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              workers:
                default: {}
                description: workers says what runs the tenant's own pods.
                properties:
                  external:
                    description: external holds the settings of type External.
                    properties:
                      apiAddresses:
                        description: |-
                          apiAddresses are the IP addresses at which workers reach the control plane endpoint, and so what the tenant's
                          Service named kubernetes leads to. The default is what the endpoint's host resolves to for the manager.
                        items:
                          maxLength: 39
                          type: string
                          x-kubernetes-validations:
                          - message: write each as an IP address that another machine
                              can reach, such as 192.0.2.10
                            rule: isIP(self) && ip(self).isGlobalUnicast()
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: set
                      infrastructureTemplateRef:
                        description: |-
                          infrastructureTemplateRef names the cluster template of the provider that makes the workers, such as an
                          AWSClusterTemplate in this namespace. The manager makes that provider's cluster object from it, once.
                        properties:
                          apiGroup:
                            description: apiGroup is the template's, which is usually
                              infrastructure.cluster.x-k8s.io.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                          kind:
                            description: kind is the template's, such as AWSClusterTemplate.
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: name the kind of another provider's cluster
                                template, such as AWSClusterTemplate
                              rule: self.matches('^[A-Za-z0-9]+ClusterTemplate$')
                                && self != 'NestedClusterTemplate'
                          name:
                            description: name is the template's.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - apiGroup
                        - kind
                        - name
                        type: object
                      konnectivity:
                        description: konnectivity is the tunnel through which the
                          API servers reach kubelets, webhooks and aggregated APIs.
                        properties:
                          agentImage:
                            description: agentImage replaces registry.k8s.io/kas-network-proxy/proxy-agent.
                            maxLength: 512
                            type: string
                          port:
                            description: |-
                              port is where the agents connect, on the endpoint's host. The default is any free port for an endpoint of
                              type NodePort, and otherwise 8132.
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          serverImage:
                            description: serverImage replaces registry.k8s.io/kas-network-proxy/proxy-server.
                              It must be v0.36.0 or later.
                            maxLength: 512
                            type: string
                          serverResources:
                            description: serverResources are each server's requests
                              and limits. It requests 10m of CPU and 32Mi of memory
                              by default.
                            properties:
                              limits:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 64
                                  pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                  x-kubernetes-int-or-string: true
                                description: limits are the most that the container
                                  may use.
                                type: object
                              requests:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maxLength: 64
                                  pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                  x-kubernetes-int-or-string: true
                                description: requests are what the super cluster reserves
                                  for the container.
                                type: object
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .limits
                              message: the memory limit must be at least 1Mi; write
                                megabytes as Mi or M, such as 512Mi, since m means
                                thousandths of a byte
                              rule: '!self.?limits.?memory.hasValue() || type(self.limits[''memory''])
                                == string && (self.limits[''memory''].matches(''[eE].{4}'')
                                || !isQuantity(self.limits[''memory''])) || !quantity(string(self.limits[''memory''])).isLessThan(quantity(''1Mi''))
                                || self.limits[''memory''] == 0 || self.limits[''memory'']
                                == ''0'''
                            - fieldPath: .limits
                              message: the ephemeral-storage limit must be at least
                                1Mi; write megabytes as Mi or M, such as 512Mi, since
                                m means thousandths of a byte
                              rule: '!self.?limits[?''ephemeral-storage''].hasValue()
                                || type(self.limits[''ephemeral-storage'']) == string
                                && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
                                || !isQuantity(self.limits[''ephemeral-storage'']))
                                || !quantity(string(self.limits[''ephemeral-storage''])).isLessThan(quantity(''1Mi''))
                                || self.limits[''ephemeral-storage''] == 0 || self.limits[''ephemeral-storage'']
                                == ''0'''
                            - fieldPath: .requests
                              message: the cpu request is above its limit; lower the
                                request or raise the limit
                              rule: '!has(self.requests) || !has(self.limits) || !(''cpu''
                                in self.requests && ''cpu'' in self.limits) || type(self.requests[''cpu''])
                                == string && (self.requests[''cpu''].matches(''[eE].{4}'')
                                || !isQuantity(self.requests[''cpu''])) || type(self.limits[''cpu''])
                                == string && (self.limits[''cpu''].matches(''[eE].{4}'')
                                || !isQuantity(self.limits[''cpu''])) || !quantity(string(self.requests[''cpu''])).isGreaterThan(quantity(string(self.limits[''cpu''])))'
                            - fieldPath: .requests
                              message: the memory request is above its limit; lower
                                the request or raise the limit
                              rule: '!has(self.requests) || !has(self.limits) || !(''memory''
                                in self.requests && ''memory'' in self.limits) ||
                                type(self.requests[''memory'']) == string && (self.requests[''memory''].matches(''[eE].{4}'')
                                || !isQuantity(self.requests[''memory''])) || type(self.limits[''memory''])
                                == string && (self.limits[''memory''].matches(''[eE].{4}'')
                                || !isQuantity(self.limits[''memory''])) || !quantity(string(self.requests[''memory''])).isGreaterThan(quantity(string(self.limits[''memory''])))'
                            - fieldPath: .requests
                              message: the ephemeral-storage request is above its
                                limit; lower the request or raise the limit
                              rule: '!has(self.requests) || !has(self.limits) || !(''ephemeral-storage''
                                in self.requests && ''ephemeral-storage'' in self.limits)
                                || type(self.requests[''ephemeral-storage'']) == string
                                && (self.requests[''ephemeral-storage''].matches(''[eE].{4}'')
                                || !isQuantity(self.requests[''ephemeral-storage'']))
                                || type(self.limits[''ephemeral-storage'']) == string
                                && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
                                || !isQuantity(self.limits[''ephemeral-storage'']))
                                || !quantity(string(self.requests[''ephemeral-storage''])).isGreaterThan(quantity(string(self.limits[''ephemeral-storage''])))'
                        type: object
                    type: object
                  type:
                    default: None
                    description: |-
                      type is None for a tenant that is only an API, Virtual for one whose pods run in the super cluster, or
                      External for one that real machines join with kubeadm. It cannot be changed later.
                    enum:
                    - None
                    - Virtual
                    - External
                    type: string
                    x-kubernetes-validations:
                    - message: workers.type cannot be changed; create a new cluster
                      rule: self == oldSelf
                  virtual:
                    description: virtual holds the settings of type Virtual.
                    properties:
                      syncerResources:
                        description: syncerResources are the syncer's requests and
                          limits. It requests 10m of CPU and 48Mi of memory by default.
                        properties:
                          limits:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              maxLength: 64
                              pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            description: limits are the most that the container may
                              use.
                            type: object
                          requests:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              maxLength: 64
                              pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            description: requests are what the super cluster reserves
                              for the container.
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .limits
                          message: the memory limit must be at least 1Mi; write megabytes
                            as Mi or M, such as 512Mi, since m means thousandths of
                            a byte
                          rule: '!self.?limits.?memory.hasValue() || type(self.limits[''memory''])
                            == string && (self.limits[''memory''].matches(''[eE].{4}'')
                            || !isQuantity(self.limits[''memory''])) || !quantity(string(self.limits[''memory''])).isLessThan(quantity(''1Mi''))
                            || self.limits[''memory''] == 0 || self.limits[''memory'']
                            == ''0'''
                        - fieldPath: .limits
                          message: the ephemeral-storage limit must be at least 1Mi;
                            write megabytes as Mi or M, such as 512Mi, since m means
                            thousandths of a byte
                          rule: '!self.?limits[?''ephemeral-storage''].hasValue()
                            || type(self.limits[''ephemeral-storage'']) == string
                            && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
                            || !isQuantity(self.limits[''ephemeral-storage''])) ||
                            !quantity(string(self.limits[''ephemeral-storage''])).isLessThan(quantity(''1Mi''))
                            || self.limits[''ephemeral-storage''] == 0 || self.limits[''ephemeral-storage'']
                            == ''0'''
                        - fieldPath: .requests
                          message: the cpu request is above its limit; lower the request
                            or raise the limit
                          rule: '!has(self.requests) || !has(self.limits) || !(''cpu''
                            in self.requests && ''cpu'' in self.limits) || type(self.requests[''cpu''])
                            == string && (self.requests[''cpu''].matches(''[eE].{4}'')
                            || !isQuantity(self.requests[''cpu''])) || type(self.limits[''cpu''])
                            == string && (self.limits[''cpu''].matches(''[eE].{4}'')
                            || !isQuantity(self.limits[''cpu''])) || !quantity(string(self.requests[''cpu''])).isGreaterThan(quantity(string(self.limits[''cpu''])))'
                        - fieldPath: .requests
                          message: the memory request is above its limit; lower the
                            request or raise the limit
                          rule: '!has(self.requests) || !has(self.limits) || !(''memory''
                            in self.requests && ''memory'' in self.limits) || type(self.requests[''memory''])
                            == string && (self.requests[''memory''].matches(''[eE].{4}'')
                            || !isQuantity(self.requests[''memory''])) || type(self.limits[''memory''])
                            == string && (self.limits[''memory''].matches(''[eE].{4}'')
                            || !isQuantity(self.limits[''memory''])) || !quantity(string(self.requests[''memory''])).isGreaterThan(quantity(string(self.limits[''memory''])))'
                        - fieldPath: .requests
                          message: the ephemeral-storage request is above its limit;
                            lower the request or raise the limit
                          rule: '!has(self.requests) || !has(self.limits) || !(''ephemeral-storage''
                            in self.requests && ''ephemeral-storage'' in self.limits)
                            || type(self.requests[''ephemeral-storage'']) == string
                            && (self.requests[''ephemeral-storage''].matches(''[eE].{4}'')
                            || !isQuantity(self.requests[''ephemeral-storage'']))
                            || type(self.limits[''ephemeral-storage'']) == string
                            && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
                            || !isQuantity(self.limits[''ephemeral-storage''])) ||
                            !quantity(string(self.requests[''ephemeral-storage''])).isGreaterThan(quantity(string(self.limits[''ephemeral-storage''])))'
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .virtual
                  message: virtual needs type Virtual; remove it, or create the cluster
                    with that type
                  rule: '!has(self.virtual) || self.type == ''Virtual'''
                - fieldPath: .external
                  message: external needs type External; remove it, or create the
                    cluster with that type
                  rule: '!has(self.external) || self.type == ''External'''
                - fieldPath: .external
                  message: infrastructureTemplateRef cannot be removed or get another
                    kind, since the manager must still delete the object that it made;
                    keep it
                  rule: '!oldSelf.?external.?infrastructureTemplateRef.hasValue()
                    || self.?external.?infrastructureTemplateRef.?kind.orValue(''none'')
                    == oldSelf.external.infrastructureTemplateRef.kind && self.external.infrastructureTemplateRef.apiGroup
                    == oldSelf.external.infrastructureTemplateRef.apiGroup'
            type: object
            x-kubernetes-validations:
            - fieldPath: .tenantID
              message: tenantID ties the cluster to its data and cannot be changed
                or removed; keep the current value, or use kubectl apply
              rule: '!has(oldSelf.tenantID) || (has(self.tenantID) && self.tenantID
                == oldSelf.tenantID)'
            - fieldPath: .hostNamespace
              message: hostNamespace cannot be changed or removed; keep the current
                value, or create a new cluster
              rule: '!has(oldSelf.hostNamespace) || (has(self.hostNamespace) && self.hostNamespace
                == oldSelf.hostNamespace)'
            - fieldPath: .controlPlaneEndpoint
              message: controlPlaneEndpoint is in the cluster's certificates and cannot
                be changed or removed; keep the current value, or create a new cluster
              rule: '!has(oldSelf.controlPlaneEndpoint) || (has(self.controlPlaneEndpoint)
                && self.controlPlaneEndpoint == oldSelf.controlPlaneEndpoint)'
            - fieldPath: .endpoint
              message: endpoint.host and endpoint.port must be those of controlPlaneEndpoint,
                which is written once; leave them out, or create a new cluster
              rule: '!has(self.controlPlaneEndpoint) || !has(self.controlPlaneEndpoint.host)
                || !has(self.controlPlaneEndpoint.port) || !has(self.endpoint) ||
                ((!has(self.endpoint.host) || self.endpoint.host == self.controlPlaneEndpoint.host)
                && (!has(self.endpoint.port) || self.endpoint.port == self.controlPlaneEndpoint.port))'
            - fieldPath: .endpoint.host
              message: type NodePort needs a host; set it to a name or an address
                of the super cluster's nodes
              optionalOldSelf: true
              rule: oldSelf.hasValue() || self.?endpoint.?type.orValue('ClusterIP')
                != 'NodePort' || has(self.endpoint.host) || has(self.controlPlaneEndpoint)
            - fieldPath: .endpoint.host
              message: types TLSRoute and Ingress need a host; set it to a DNS name
                that leads to the shared load balancer
              optionalOldSelf: true
              rule: oldSelf.hasValue() || !(self.?endpoint.?type.orValue('ClusterIP')
                in ['TLSRoute', 'Ingress']) || has(self.endpoint.host) || has(self.controlPlaneEndpoint)
            - fieldPath: .superCluster.name
              message: superCluster.name says where the cluster's data is and cannot
                be changed or removed; keep the current value, or use kubectl apply
              rule: '!oldSelf.?superCluster.?name.hasValue() || self.?superCluster.?kubeconfigSecretRef.hasValue()
                || self.?superCluster.?name.hasValue() && self.superCluster.name ==
                oldSelf.superCluster.name'
            - fieldPath: .superCluster.kubeconfigSecretRef
              message: superCluster.kubeconfigSecretRef cannot be added; create a
                new cluster
              rule: '!has(oldSelf.superCluster) || has(oldSelf.superCluster.kubeconfigSecretRef)
                || !self.?superCluster.?kubeconfigSecretRef.hasValue()'
            - fieldPath: .superCluster.kubeconfigSecretRef
              message: superCluster.kubeconfigSecretRef can be removed only after
                name was set beside it; set name, and see that the NestedCluster is
                Ready
              rule: '!oldSelf.?superCluster.?kubeconfigSecretRef.hasValue() || self.?superCluster.?kubeconfigSecretRef.hasValue()
                || has(oldSelf.superCluster.name)'
            - fieldPath: .superCluster
              message: superCluster cannot be added or removed; create a new cluster
              rule: has(self.superCluster) == has(oldSelf.superCluster)
          status:
            description: status is what the manager last observed.
            properties:
              conditions:
                description: conditions are Ready, EndpointReady, WithinPolicy, EtcdHasRoom,
                  KeysAvailable, WritesAdmitted, Movable, SyncerReady, WorkersCanJoin
                  and Paused.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              earlyStartAt:
                description: |-
                  earlyStartAt is when the manager began to start the first Machine ahead of the KubeadmControlPlane. It is removed
                  once Cluster API has seen the NestedCluster provisioned.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
              failureDomains:
                description: failureDomains are the zones of the super cluster's nodes.
                items:
                  description: |-
                    FailureDomain is the Schema for Cluster API failure domains.
                    It allows controllers to understand how many failure domains a cluster can optionally span across.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: attributes is a free form map of attributes an
                        infrastructure provider might use or require.
                      type: object
                    controlPlane:
                      description: controlPlane determines if this failure domain
                        is suitable for use by control plane machines.
                      type: boolean
                    name:
                      description: name is the name of the failure domain.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              initialization:
                description: initialization tells Cluster API when to go on.
                properties:
                  provisioned:
                    description: provisioned turns true once and stays so. The Ready
                      condition gives the current health.
                    type: boolean
                type: object
              policy:
                description: policy names the NestedPolicy that applies to the tenant,
                  or is built-in.
                type: string
              summary:
                description: summary is what kubectl get shows.
                properties:
                  api:
                    description: api says whether the tenant's API answers Cluster
                      API's probe. It is Up, Down, Starting, Hibernated or Unknown.
                    type: string
                  lastBackupAt:
                    description: lastBackupAt is when the newest complete NestedBackup
                      was taken.
                    format: date-time
                    pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                    type: string
                  problem:
                    description: |-
                      problem is the reason of the gravest condition that is not True. If that condition is another object's, the
                      object's name follows in parentheses.
                    type: string
                  superCluster:
                    description: |-
                      superCluster is the name of a NestedSuperCluster, "(local)" for the management cluster, or "secret/NAME" for a
                      team's own kubeconfig.
                    type: string
                  version:
                    description: version is the oldest version of Kubernetes in the
                      control plane.
                    type: string
                type: object
              superCluster:
                description: superCluster names the NestedSuperCluster in which the
                  manager has found the tenant.
                type: string
              workloadNamespace:
                description: workloadNamespace is the namespace in the super cluster
                  that holds the pods of Virtual workers.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
