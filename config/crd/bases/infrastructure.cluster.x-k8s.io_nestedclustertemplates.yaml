---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nestedclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: NestedClusterTemplate
    listKind: NestedClusterTemplateList
    plural: nestedclustertemplates
    singular: nestedclustertemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.workers.type
      name: Workers
      type: string
    - jsonPath: .spec.template.spec.deletionPolicy
      name: Deletion Policy
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NestedClusterTemplate is what a ClusterClass makes NestedClusters
          from.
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
            description: spec holds the template.
            properties:
              template:
                description: template is copied into each NestedCluster.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each NestedCluster.
                    minProperties: 1
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: |-
                          annotations is an unstructured key value map stored with a resource that may be
                          set by external tools to store and retrieve arbitrary metadata. They are not
                          queryable and should be preserved when modifying objects.
                          More info: http://kubernetes.io/docs/user-guide/annotations
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          labels is a map of string keys and values that can be used to organize and categorize
                          (scope and select) objects. May match selectors of replication controllers
                          and services.
                          More info: http://kubernetes.io/docs/user-guide/labels
                        type: object
                    type: object
                  spec:
                    default: {}
                    description: |-
                      spec is a NestedCluster's spec without tenantID, hostNamespace and controlPlaneEndpoint,
                      which no two clusters share. The endpoint's host can be left to a ClusterClass's patch.
                    properties:
                      deletionPolicy:
                        description: deletionPolicy is Delete or Retain. If it is
                          left out, each NestedCluster can have its own.
                        enum:
                        - Delete
                        - Retain
                        type: string
                      endpoint:
                        default:
                          type: ClusterIP
                        description: endpoint says how clients reach the tenant's
                          API.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: annotations go on the Service, TLSRoute or
                              Ingress.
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
                            - message: host must be a DNS name in lower case or an
                                IP address, without a scheme or a port
                              rule: isIP(self) || self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                          ingressClassName:
                            description: ingressClassName is the Ingress's class.
                              The default is the super cluster's.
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
                                description: sourceRanges are the CIDRs of the clients
                                  to let in. Include those of Cluster API's controllers.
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
                            - message: endpoint.type cannot be changed; create a new
                                cluster
                              rule: self == oldSelf
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .host
                          message: host is in the cluster's certificates and cannot
                            be changed or removed; keep the current value, or create
                            a new cluster
                          rule: '!has(oldSelf.host) || (has(self.host) && self.host
                            == oldSelf.host)'
                        - fieldPath: .port
                          message: port is in the cluster's kubeconfigs and cannot
                            be changed or removed; keep the current value, or create
                            a new cluster
                          rule: '!has(oldSelf.port) || (has(self.port) && self.port
                            == oldSelf.port)'
                        - fieldPath: .gateway
                          message: type TLSRoute needs a gateway, and no other type
                            takes one
                          rule: has(self.gateway) == (self.type == 'TLSRoute')
                        - fieldPath: .ingressClassName
                          message: remove ingressClassName, or set type to Ingress
                          rule: '!has(self.ingressClassName) || self.type == ''Ingress'''
                        - fieldPath: .loadBalancer
                          message: remove loadBalancer, or set type to LoadBalancer
                          rule: '!has(self.loadBalancer) || self.type == ''LoadBalancer'''
                        - fieldPath: .annotations
                          message: type ClusterIP has no object to annotate; remove
                            annotations, or choose another type
                          rule: '!has(self.annotations) || self.type != ''ClusterIP'''
                        - fieldPath: .port
                          message: the ClusterIP Service's port is 6443; remove port,
                            or set the host that has it
                          rule: '!has(self.port) || has(self.host) || self.type !=
                            ''ClusterIP'''
                        - fieldPath: .host
                          message: types TLSRoute and Ingress tell tenants apart by
                            name; use a DNS name that leads to the shared load balancer
                          rule: '!(self.type in [''TLSRoute'', ''Ingress'']) || !has(self.host)
                            || !isIP(self.host)'
                      hibernated:
                        description: hibernated stops every pod of the tenant and
                          keeps its data, its Machines and its addresses.
                        type: boolean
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
                                  - message: give values to the operators In and NotIn,
                                      and to no other
                                    rule: (self.operator == 'In' || self.operator
                                      == 'NotIn') == (has(self.values) && size(self.values)
                                      > 0)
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
                                - message: write each key as a label's key, such as
                                    example.com/team
                                  rule: self.all(key, !format.qualifiedName().validate(key).hasValue())
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                        x-kubernetes-validations:
                        - message: give a name, a selector or a kubeconfigSecretRef,
                            or leave superCluster out
                          rule: has(self.name) || has(self.selector) || has(self.kubeconfigSecretRef)
                        - message: give either a selector or a kubeconfigSecretRef
                          rule: '!has(self.selector) || !has(self.kubeconfigSecretRef)'
                      tenantAccess:
                        description: tenantAccess is Full or HealthChecksOnly. If
                          it is left out, each NestedCluster can have its own.
                        enum:
                        - Full
                        - HealthChecksOnly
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
                                  - message: write each as an IP address that another
                                      machine can reach, such as 192.0.2.10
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
                                    description: apiGroup is the template's, which
                                      is usually infrastructure.cluster.x-k8s.io.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                    type: string
                                  kind:
                                    description: kind is the template's, such as AWSClusterTemplate.
                                    maxLength: 63
                                    type: string
                                    x-kubernetes-validations:
                                    - message: name the kind of another provider's
                                        cluster template, such as AWSClusterTemplate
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
                                description: konnectivity is the tunnel through which
                                  the API servers reach kubelets, webhooks and aggregated
                                  APIs.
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
                                    description: serverResources are each server's
                                      requests and limits. It requests 10m of CPU
                                      and 32Mi of memory by default.
                                    properties:
                                      limits:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          maxLength: 64
                                          pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                          x-kubernetes-int-or-string: true
                                        description: limits are the most that the
                                          container may use.
                                        type: object
                                      requests:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          maxLength: 64
                                          pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                                          x-kubernetes-int-or-string: true
                                        description: requests are what the super cluster
                                          reserves for the container.
                                        type: object
                                    type: object
                                    x-kubernetes-validations:
                                    - fieldPath: .limits
                                      message: the memory limit must be at least 1Mi;
                                        write megabytes as Mi or M, such as 512Mi,
                                        since m means thousandths of a byte
                                      rule: '!self.?limits.?memory.hasValue() || type(self.limits[''memory''])
                                        == string && (self.limits[''memory''].matches(''[eE].{4}'')
                                        || !isQuantity(self.limits[''memory''])) ||
                                        !quantity(string(self.limits[''memory''])).isLessThan(quantity(''1Mi''))
                                        || self.limits[''memory''] == 0 || self.limits[''memory'']
                                        == ''0'''
                                    - fieldPath: .limits
                                      message: the ephemeral-storage limit must be
                                        at least 1Mi; write megabytes as Mi or M,
                                        such as 512Mi, since m means thousandths of
                                        a byte
                                      rule: '!self.?limits[?''ephemeral-storage''].hasValue()
                                        || type(self.limits[''ephemeral-storage''])
                                        == string && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
                                        || !isQuantity(self.limits[''ephemeral-storage'']))
                                        || !quantity(string(self.limits[''ephemeral-storage''])).isLessThan(quantity(''1Mi''))
                                        || self.limits[''ephemeral-storage''] == 0
                                        || self.limits[''ephemeral-storage''] == ''0'''
                                    - fieldPath: .requests
                                      message: the cpu request is above its limit;
                                        lower the request or raise the limit
                                      rule: '!has(self.requests) || !has(self.limits)
                                        || !(''cpu'' in self.requests && ''cpu'' in
                                        self.limits) || type(self.requests[''cpu''])
                                        == string && (self.requests[''cpu''].matches(''[eE].{4}'')
                                        || !isQuantity(self.requests[''cpu''])) ||
                                        type(self.limits[''cpu'']) == string && (self.limits[''cpu''].matches(''[eE].{4}'')
                                        || !isQuantity(self.limits[''cpu''])) || !quantity(string(self.requests[''cpu''])).isGreaterThan(quantity(string(self.limits[''cpu''])))'
                                    - fieldPath: .requests
                                      message: the memory request is above its limit;
                                        lower the request or raise the limit
                                      rule: '!has(self.requests) || !has(self.limits)
                                        || !(''memory'' in self.requests && ''memory''
                                        in self.limits) || type(self.requests[''memory''])
                                        == string && (self.requests[''memory''].matches(''[eE].{4}'')
                                        || !isQuantity(self.requests[''memory'']))
                                        || type(self.limits[''memory'']) == string
                                        && (self.limits[''memory''].matches(''[eE].{4}'')
                                        || !isQuantity(self.limits[''memory''])) ||
                                        !quantity(string(self.requests[''memory''])).isGreaterThan(quantity(string(self.limits[''memory''])))'
                                    - fieldPath: .requests
                                      message: the ephemeral-storage request is above
                                        its limit; lower the request or raise the
                                        limit
                                      rule: '!has(self.requests) || !has(self.limits)
                                        || !(''ephemeral-storage'' in self.requests
                                        && ''ephemeral-storage'' in self.limits) ||
                                        type(self.requests[''ephemeral-storage''])
                                        == string && (self.requests[''ephemeral-storage''].matches(''[eE].{4}'')
                                        || !isQuantity(self.requests[''ephemeral-storage'']))
                                        || type(self.limits[''ephemeral-storage''])
                                        == string && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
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
                            - message: workers.type cannot be changed; create a new
                                cluster
                              rule: self == oldSelf
                          virtual:
                            description: virtual holds the settings of type Virtual.
                            properties:
                              syncerResources:
                                description: syncerResources are the syncer's requests
                                  and limits. It requests 10m of CPU and 48Mi of memory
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
                                    description: requests are what the super cluster
                                      reserves for the container.
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - fieldPath: .limits
                                  message: the memory limit must be at least 1Mi;
                                    write megabytes as Mi or M, such as 512Mi, since
                                    m means thousandths of a byte
                                  rule: '!self.?limits.?memory.hasValue() || type(self.limits[''memory''])
                                    == string && (self.limits[''memory''].matches(''[eE].{4}'')
                                    || !isQuantity(self.limits[''memory''])) || !quantity(string(self.limits[''memory''])).isLessThan(quantity(''1Mi''))
                                    || self.limits[''memory''] == 0 || self.limits[''memory'']
                                    == ''0'''
                                - fieldPath: .limits
                                  message: the ephemeral-storage limit must be at
                                    least 1Mi; write megabytes as Mi or M, such as
                                    512Mi, since m means thousandths of a byte
                                  rule: '!self.?limits[?''ephemeral-storage''].hasValue()
                                    || type(self.limits[''ephemeral-storage'']) ==
                                    string && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
                                    || !isQuantity(self.limits[''ephemeral-storage'']))
                                    || !quantity(string(self.limits[''ephemeral-storage''])).isLessThan(quantity(''1Mi''))
                                    || self.limits[''ephemeral-storage''] == 0 ||
                                    self.limits[''ephemeral-storage''] == ''0'''
                                - fieldPath: .requests
                                  message: the cpu request is above its limit; lower
                                    the request or raise the limit
                                  rule: '!has(self.requests) || !has(self.limits)
                                    || !(''cpu'' in self.requests && ''cpu'' in self.limits)
                                    || type(self.requests[''cpu'']) == string && (self.requests[''cpu''].matches(''[eE].{4}'')
                                    || !isQuantity(self.requests[''cpu''])) || type(self.limits[''cpu''])
                                    == string && (self.limits[''cpu''].matches(''[eE].{4}'')
                                    || !isQuantity(self.limits[''cpu''])) || !quantity(string(self.requests[''cpu''])).isGreaterThan(quantity(string(self.limits[''cpu''])))'
                                - fieldPath: .requests
                                  message: the memory request is above its limit;
                                    lower the request or raise the limit
                                  rule: '!has(self.requests) || !has(self.limits)
                                    || !(''memory'' in self.requests && ''memory''
                                    in self.limits) || type(self.requests[''memory''])
                                    == string && (self.requests[''memory''].matches(''[eE].{4}'')
                                    || !isQuantity(self.requests[''memory''])) ||
                                    type(self.limits[''memory'']) == string && (self.limits[''memory''].matches(''[eE].{4}'')
                                    || !isQuantity(self.limits[''memory''])) || !quantity(string(self.requests[''memory''])).isGreaterThan(quantity(string(self.limits[''memory''])))'
                                - fieldPath: .requests
                                  message: the ephemeral-storage request is above
                                    its limit; lower the request or raise the limit
                                  rule: '!has(self.requests) || !has(self.limits)
                                    || !(''ephemeral-storage'' in self.requests &&
                                    ''ephemeral-storage'' in self.limits) || type(self.requests[''ephemeral-storage''])
                                    == string && (self.requests[''ephemeral-storage''].matches(''[eE].{4}'')
                                    || !isQuantity(self.requests[''ephemeral-storage'']))
                                    || type(self.limits[''ephemeral-storage'']) ==
                                    string && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
                                    || !isQuantity(self.limits[''ephemeral-storage'']))
                                    || !quantity(string(self.requests[''ephemeral-storage''])).isGreaterThan(quantity(string(self.limits[''ephemeral-storage''])))'
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .virtual
                          message: virtual needs type Virtual; remove it, or create
                            the cluster with that type
                          rule: '!has(self.virtual) || self.type == ''Virtual'''
                        - fieldPath: .external
                          message: external needs type External; remove it, or create
                            the cluster with that type
                          rule: '!has(self.external) || self.type == ''External'''
                        - fieldPath: .external
                          message: infrastructureTemplateRef cannot be removed or
                            get another kind, since the manager must still delete
                            the object that it made; keep it
                          rule: '!oldSelf.?external.?infrastructureTemplateRef.hasValue()
                            || self.?external.?infrastructureTemplateRef.?kind.orValue(''none'')
                            == oldSelf.external.infrastructureTemplateRef.kind &&
                            self.external.infrastructureTemplateRef.apiGroup == oldSelf.external.infrastructureTemplateRef.apiGroup'
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .superCluster
                      message: superCluster cannot be added or removed; create a new
                        cluster
                      rule: has(self.superCluster) == has(oldSelf.superCluster)
                type: object
            required:
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
