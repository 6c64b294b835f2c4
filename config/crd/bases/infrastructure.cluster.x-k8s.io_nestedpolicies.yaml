---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nestedpolicies.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: NestedPolicy
    listKind: NestedPolicyList
    plural: nestedpolicies
    singular: nestedpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.priority
      name: Priority
      type: integer
    - jsonPath: .spec.namespaceSelector
      name: Selector
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NestedPolicy holds the operator's rules for the tenants of some namespaces of the management cluster.
          A field that is left out has its built-in value, and an empty list allows nothing.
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
            description: spec selects namespaces, and has the rules for their tenants.
            properties:
              backups:
                description: backups says where the manager's own identity may be
                  used.
                properties:
                  platformStores:
                    description: platformStores are the folders that the teams may
                      reach with the manager's identity. The built-in list is empty.
                    items:
                      description: PlatformStore is a folder of a bucket.
                      properties:
                        bucket:
                          description: bucket is the bucket's name.
                          pattern: ^[a-z0-9][-.a-z0-9]{1,61}[a-z0-9]$
                          type: string
                        endpoint:
                          description: endpoint is the service's URL, as a backup's
                            store has it.
                          maxLength: 300
                          type: string
                          x-kubernetes-validations:
                          - message: write endpoint as https://HOST[:PORT], without
                              the bucket
                            rule: self.matches('^https?://[^/@?# ]+/?$')
                        prefix:
                          description: prefix is the folder. Write {namespace} in
                            it, such as backups/{namespace}, to give each team a folder
                            of its own.
                          maxLength: 256
                          type: string
                          x-kubernetes-validations:
                          - message: write prefix as folders of letters, digits, dots,
                              dashes and underscores, such as backups/{namespace}
                            rule: self.replace('{namespace}', 'x').matches('^([-_a-zA-Z0-9][-._a-zA-Z0-9]*(/|$))+$')
                      required:
                      - bucket
                      - endpoint
                      - prefix
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              endpoints:
                description: endpoints limits how tenants' APIs are exposed.
                properties:
                  annotations:
                    description: annotations are the keys that spec.endpoint.annotations
                      may have. The built-in list is empty.
                    items:
                      description: AnnotationKey is an annotation's key. One that
                        ends in * stands for all the keys that begin with the rest.
                      maxLength: 317
                      type: string
                      x-kubernetes-validations:
                      - message: write an annotation's key, or its beginning and a
                          *
                        rule: self.matches('^([-._/a-zA-Z0-9]+[*]?|[*])$')
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  domains:
                    description: |-
                      domains hold the host names that a TLSRoute, an Ingress or external-dns may claim for a tenant. "*" allows all.
                      The built-in list is empty.
                    items:
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                      - message: write a domain in lower case, such as clusters.example.com,
                          or *
                        rule: self == '*' || !format.dns1123Subdomain().validate(self).hasValue()
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  types:
                    description: types are allowed beside ClusterIP. The built-in
                      list has them all.
                    items:
                      description: EndpointType is a way to expose a tenant's API.
                      enum:
                      - ClusterIP
                      - NodePort
                      - LoadBalancer
                      - TLSRoute
                      - Ingress
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              hostNamespace:
                description: hostNamespace is what the namespace of each control plane
                  gets.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: annotations go on the host namespace and on the workload
                      namespace.
                    maxProperties: 128
                    type: object
                    x-kubernetes-validations:
                    - message: write each key as an annotation's key, such as example.com/owner
                      rule: self.all(key, !format.qualifiedName().validate(key.lowerAscii()).hasValue())
                    - message: keys under capn.cluster.x-k8s.io hold the state of
                        a tenant; remove them
                      rule: self.all(key, !key.startsWith('capn.cluster.x-k8s.io/'))
                  egress:
                    description: egress is where the control plane may connect, besides
                      itself and DNS.
                    items:
                      description: |-
                        NetworkPolicyEgressRule describes a particular set of traffic that is allowed out of pods
                        matched by a NetworkPolicySpec's podSelector. The traffic must match both ports and to.
                        This type is beta-level in 1.8
                      properties:
                        ports:
                          description: |-
                            ports is a list of destination ports for outgoing traffic.
                            Each item in this list is combined using a logical OR. If this field is
                            empty or missing, this rule matches all ports (traffic not restricted by port).
                            If this field is present and contains at least one item, then this rule allows
                            traffic only if the traffic matches at least one port in the list.
                          items:
                            description: NetworkPolicyPort describes a port to allow
                              traffic on
                            properties:
                              endPort:
                                description: |-
                                  endPort indicates that the range of ports from port to endPort if set, inclusive,
                                  should be allowed by the policy. This field cannot be defined if the port field
                                  is not defined or if the port field is defined as a named (string) port.
                                  The endPort must be equal or greater than port.
                                format: int32
                                maximum: 65535
                                minimum: 1
                                type: integer
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                description: |-
                                  port represents the port on the given protocol. This can either be a numerical or named
                                  port on a pod. If this field is not provided, this matches all port names and
                                  numbers.
                                  If present, only traffic on the specified protocol AND port will be matched.
                                maxLength: 15
                                maximum: 65535
                                minimum: 1
                                pattern: ^([0-9]+-?)*[a-z](-?[a-z0-9])*$
                                x-kubernetes-int-or-string: true
                              protocol:
                                description: |-
                                  protocol represents the protocol (TCP, UDP, or SCTP) which traffic must match.
                                  If not specified, this field defaults to TCP.
                                enum:
                                - TCP
                                - UDP
                                - SCTP
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: endPort needs a port that is a lower number
                              rule: '!has(self.endPort) || has(self.port) && type(self.port)
                                == int && self.port <= self.endPort'
                          maxItems: 128
                          type: array
                          x-kubernetes-list-type: atomic
                        to:
                          description: |-
                            to is a list of destinations for outgoing traffic of pods selected for this rule.
                            Items in this list are combined using a logical OR operation. If this field is
                            empty or missing, this rule matches all destinations (traffic not restricted by
                            destination). If this field is present and contains at least one item, this rule
                            allows traffic only if the traffic matches at least one item in the to list.
                          items:
                            description: |-
                              NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain combinations of
                              fields are allowed
                            properties:
                              ipBlock:
                                description: |-
                                  ipBlock defines policy on a particular IPBlock. If this field is set then
                                  neither of the other fields can be.
                                properties:
                                  cidr:
                                    description: |-
                                      cidr is a string representing the IPBlock
                                      Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                                    maxLength: 43
                                    type: string
                                    x-kubernetes-validations:
                                    - message: write a CIDR whose host bits are zero,
                                        such as 192.0.2.0/24
                                      rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                                  except:
                                    description: |-
                                      except is a slice of CIDRs that should not be included within an IPBlock
                                      Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                                      Except values will be rejected if they are outside the cidr range
                                    items:
                                      maxLength: 43
                                      type: string
                                    maxItems: 24
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - cidr
                                type: object
                                x-kubernetes-validations:
                                - message: write each entry of except as a CIDR that
                                    is a part of cidr
                                  rule: '!has(self.except) || !isCIDR(self.cidr) ||
                                    self.except.all(e, isCIDR(e) && e != self.cidr
                                    && cidr(self.cidr).containsCIDR(e))'
                              namespaceSelector:
                                description: |-
                                  namespaceSelector selects namespaces using cluster-scoped labels. This field follows
                                  standard label selector semantics; if present but empty, it selects all namespaces.

                                  If podSelector is also set, then the NetworkPolicyPeer as a whole selects
                                  the pods matching podSelector in the namespaces selected by namespaceSelector.
                                  Otherwise it selects all pods in the namespaces selected by namespaceSelector.
                                properties:
                                  matchExpressions:
                                    description: matchExpressions is a list of label
                                      selector requirements. The requirements are
                                      ANDed.
                                    items:
                                      description: |-
                                        A label selector requirement is a selector that contains values, a key, and an operator that
                                        relates the key and values.
                                      properties:
                                        key:
                                          description: key is the label key that the
                                            selector applies to.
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
                                      - message: give values to the operators In and
                                          NotIn, and to no other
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
                                    - message: write each key as a label's key, such
                                        as example.com/team
                                      rule: self.all(key, !format.qualifiedName().validate(key).hasValue())
                                type: object
                                x-kubernetes-map-type: atomic
                              podSelector:
                                description: |-
                                  podSelector is a label selector which selects pods. This field follows standard label
                                  selector semantics; if present but empty, it selects all pods.

                                  If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects
                                  the pods matching podSelector in the Namespaces selected by NamespaceSelector.
                                  Otherwise it selects the pods matching podSelector in the policy's own namespace.
                                properties:
                                  matchExpressions:
                                    description: matchExpressions is a list of label
                                      selector requirements. The requirements are
                                      ANDed.
                                    items:
                                      description: |-
                                        A label selector requirement is a selector that contains values, a key, and an operator that
                                        relates the key and values.
                                      properties:
                                        key:
                                          description: key is the label key that the
                                            selector applies to.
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
                                      - message: give values to the operators In and
                                          NotIn, and to no other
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
                                    - message: write each key as a label's key, such
                                        as example.com/team
                                      rule: self.all(key, !format.qualifiedName().validate(key).hasValue())
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                            x-kubernetes-validations:
                            - message: give each peer either an ipBlock or selectors
                              rule: has(self.ipBlock) != (has(self.namespaceSelector)
                                || has(self.podSelector))
                          maxItems: 128
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: an empty rule would allow everything; give it to
                          or ports
                        rule: has(self.to) && size(self.to) > 0 || has(self.ports)
                          && size(self.ports) > 0
                      - message: a NetworkPolicy reads an empty list as everything;
                          fill it in, or remove the list or the rule
                        rule: (!has(self.to) || size(self.to) > 0) && (!has(self.ports)
                          || size(self.ports) > 0)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  labels:
                    additionalProperties:
                      maxLength: 63
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                      type: string
                    description: labels go on the host namespace and on the workload
                      namespace.
                    maxProperties: 128
                    type: object
                    x-kubernetes-validations:
                    - message: write each key as a label's key, such as example.com/team
                      rule: self.all(key, !format.qualifiedName().validate(key).hasValue())
                  metricsFrom:
                    description: metricsFrom are those who may scrape the components.
                      If there are none, new machines serve no metrics.
                    items:
                      description: |-
                        NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain combinations of
                        fields are allowed
                      properties:
                        ipBlock:
                          description: |-
                            ipBlock defines policy on a particular IPBlock. If this field is set then
                            neither of the other fields can be.
                          properties:
                            cidr:
                              description: |-
                                cidr is a string representing the IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                              maxLength: 43
                              type: string
                              x-kubernetes-validations:
                              - message: write a CIDR whose host bits are zero, such
                                  as 192.0.2.0/24
                                rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                            except:
                              description: |-
                                except is a slice of CIDRs that should not be included within an IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                                Except values will be rejected if they are outside the cidr range
                              items:
                                maxLength: 43
                                type: string
                              maxItems: 24
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - cidr
                          type: object
                          x-kubernetes-validations:
                          - message: write each entry of except as a CIDR that is
                              a part of cidr
                            rule: '!has(self.except) || !isCIDR(self.cidr) || self.except.all(e,
                              isCIDR(e) && e != self.cidr && cidr(self.cidr).containsCIDR(e))'
                        namespaceSelector:
                          description: |-
                            namespaceSelector selects namespaces using cluster-scoped labels. This field follows
                            standard label selector semantics; if present but empty, it selects all namespaces.

                            If podSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the namespaces selected by namespaceSelector.
                            Otherwise it selects all pods in the namespaces selected by namespaceSelector.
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
                                  rule: (self.operator == 'In' || self.operator ==
                                    'NotIn') == (has(self.values) && size(self.values)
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
                        podSelector:
                          description: |-
                            podSelector is a label selector which selects pods. This field follows standard label
                            selector semantics; if present but empty, it selects all pods.

                            If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the Namespaces selected by NamespaceSelector.
                            Otherwise it selects the pods matching podSelector in the policy's own namespace.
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
                                  rule: (self.operator == 'In' || self.operator ==
                                    'NotIn') == (has(self.values) && size(self.values)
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
                      - message: give each peer either an ipBlock or selectors
                        rule: has(self.ipBlock) != (has(self.namespaceSelector) ||
                          has(self.podSelector))
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  prefixes:
                    description: prefixes are what the name of a new host namespace
                      may begin with, beside capn-.
                    items:
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: write the beginning of a namespace's name, such as
                          team-a-
                        rule: self.matches('^[a-z0-9][-a-z0-9]*$')
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  quota:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      maxLength: 64
                      minimum: 0
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: quota has the hard limits of the namespace's ResourceQuota.
                      Each replaces the built-in limit of its name.
                    maxProperties: 128
                    type: object
                    x-kubernetes-validations:
                    - message: a ResourceQuota has no such limit; write each name
                        as Kubernetes does, such as pods, requests.memory or count/ingresses.networking.k8s.io
                      rule: self.all(name, name.matches('^((requests[.]|limits[.])?(cpu|memory|ephemeral-storage)|(requests[.])?hugepages-.+|requests[.]storage|pods|resourcequotas|services([.]nodeports|[.]loadbalancers)?|replicationcontrollers|secrets|configmaps|persistentvolumeclaims)$')
                        || name.contains('/') && !format.qualifiedName().validate(name).hasValue())
                type: object
              imageRepositories:
                description: |-
                  imageRepositories are where the images of control planes and sidecars may come from. Each is a registry, or a path in one, and
                  "*" allows all. The built-in list has registry.k8s.io and the manager's --image-mirror.
                items:
                  description: ImageRepository is a registry or a path in one, such
                    as registry.example.com/kubernetes, or "*".
                  maxLength: 255
                  type: string
                  x-kubernetes-validations:
                  - message: write a registry or a path in one, such as registry.example.com/kubernetes,
                      with no scheme or tag; or *
                    rule: self == '*' || self.matches('^[a-zA-Z0-9][-.a-zA-Z0-9]*(:[0-9]+)?(/[-._a-z0-9]+)*/?$')
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              maxTenants:
                description: maxTenants is how many tenants each selected namespace
                  may have, counting retained data. The built-in value is 100.
                format: int32
                maximum: 1000000
                minimum: 0
                type: integer
              namespaceSelector:
                description: namespaceSelector selects namespaces of the management
                  cluster by their labels. An empty one, {}, selects all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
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
                      - message: give values to the operators In and NotIn, and to
                          no other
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
              placement:
                description: |-
                  placement is given to every new machine. Its nodeSelector and tolerations are added to the template's, and its
                  classes apply where the template names none. The built-in priorityClassName is capn-control-plane.
                properties:
                  nodeSelector:
                    additionalProperties:
                      maxLength: 63
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                      type: string
                    description: nodeSelector holds labels that a node of the super
                      cluster must have.
                    maxProperties: 32
                    type: object
                  priorityClassName:
                    description: priorityClassName is a PriorityClass of the super
                      cluster.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  runtimeClassName:
                    description: runtimeClassName is a RuntimeClass of the super cluster.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  tolerations:
                    description: tolerations let the pods run on tainted nodes of
                      the super cluster.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - fieldPath: .nodeSelector
                  message: write each key as a label's key, such as example.com/pool
                  rule: '!has(self.nodeSelector) || self.nodeSelector.all(key, !format.qualifiedName().validate(key).hasValue())'
                - fieldPath: .tolerations
                  message: an effect must be NoSchedule, PreferNoSchedule or NoExecute
                  rule: '!has(self.tolerations) || self.tolerations.all(t, !has(t.effect)
                    || size(t.effect) == 0 || t.effect == ''NoSchedule'' || t.effect
                    == ''PreferNoSchedule'' || t.effect == ''NoExecute'')'
                - fieldPath: .tolerations
                  message: give each toleration the operator Exists and no value,
                    or the operator Equal and a key
                  rule: '!has(self.tolerations) || self.tolerations.all(t, has(t.operator)
                    && t.operator == ''Exists'' ? !has(t.value) || size(t.value) ==
                    0 : (!has(t.operator) || t.operator == ''Equal'') && has(t.key)
                    && size(t.key) > 0)'
              podMetadata:
                description: podMetadata limits the labels and annotations that a
                  machine template gives its pods.
                properties:
                  annotations:
                    description: annotations are the allowed keys of annotations.
                    items:
                      description: AnnotationKey is an annotation's key. One that
                        ends in * stands for all the keys that begin with the rest.
                      maxLength: 317
                      type: string
                      x-kubernetes-validations:
                      - message: write an annotation's key, or its beginning and a
                          *
                        rule: self.matches('^([-._/a-zA-Z0-9]+[*]?|[*])$')
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  labels:
                    description: labels are the allowed keys of labels. One that ends
                      in * stands for all the keys that begin with the rest.
                    items:
                      description: AnnotationKey is an annotation's key. One that
                        ends in * stands for all the keys that begin with the rest.
                      maxLength: 317
                      type: string
                      x-kubernetes-validations:
                      - message: write an annotation's key, or its beginning and a
                          *
                        rule: self.matches('^([-._/a-zA-Z0-9]+[*]?|[*])$')
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              priority:
                default: 0
                description: |-
                  priority decides among the policies that select a namespace. The highest applies, and among equals the first
                  by name. Policies are never merged.
                format: int32
                maximum: 1000000
                minimum: -1000000
                type: integer
              priorityClasses:
                description: |-
                  priorityClasses are those that a machine template may name, beside the one in placement. "*" allows all.
                  The built-in list is empty.
                items:
                  description: ClassName is the name of a class in the super cluster,
                    or "*".
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: write the name of a class, in lower case, or *
                    rule: self == '*' || self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              runtimeClasses:
                description: |-
                  runtimeClasses are those that a machine template may name, beside the one in placement. "*" allows all.
                  The built-in list is empty.
                items:
                  description: ClassName is the name of a class in the super cluster,
                    or "*".
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: write the name of a class, in lower case, or *
                    rule: self == '*' || self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              storageClasses:
                description: |-
                  storageClasses are those that a machine template may name. A template that names none gets the super cluster's
                  default class. The built-in list has "*", which allows all.
                items:
                  description: ClassName is the name of a class in the super cluster,
                    or "*".
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: write the name of a class, in lower case, or *
                    rule: self == '*' || self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              superClusters:
                description: superClusters says where new tenants may run.
                properties:
                  managementCluster:
                    description: |-
                      managementCluster is whether a NestedCluster without spec.superCluster may run in the management cluster.
                      The built-in value is true.
                    type: boolean
                  ownKubeconfigs:
                    description: |-
                      ownKubeconfigs is whether a new tenant may have spec.superCluster.kubeconfigSecretRef, which makes the manager
                      connect to an address of its author's choice.
                    type: boolean
                  selectors:
                    description: selectors allow the NestedSuperClusters that any
                      of them selects. The built-in list has {}, which selects all.
                    items:
                      description: |-
                        A label selector is a label query over a set of resources. The result of matchLabels and
                        matchExpressions are ANDed. An empty label selector matches all objects. A null
                        label selector matches no objects.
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
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              tolerableTaints:
                description: |-
                  tolerableTaints are the keys of the taints that a machine template may tolerate. The built-in list has "*", which
                  allows every key except CriticalAddonsOnly and those under kubernetes.io, such as node roles. List those by name.
                  A toleration without a key is never allowed.
                items:
                  maxLength: 317
                  type: string
                  x-kubernetes-validations:
                  - message: write a taint's key, such as example.com/pool, or *
                    rule: self == '*' || !format.qualifiedName().validate(self).hasValue()
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              trustedTenants:
                description: |-
                  trustedTenants lets workloads start in a super cluster that does not enforce NetworkPolicy. They can then reach
                  every pod of that cluster.
                type: boolean
              workloads:
                description: workloads is what the pods of virtual workers get.
                properties:
                  annotations:
                    description: annotations are the keys that are copied from a tenant's
                      objects to the super cluster.
                    items:
                      description: AnnotationKey is an annotation's key. One that
                        ends in * stands for all the keys that begin with the rest.
                      maxLength: 317
                      type: string
                      x-kubernetes-validations:
                      - message: write an annotation's key, or its beginning and a
                          *
                        rule: self.matches('^([-._/a-zA-Z0-9]+[*]?|[*])$')
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  customResources:
                    description: |-
                      customResources are namespaced kinds whose spec is copied to the super cluster, and whose status is copied back.
                      Each tenant gets their CustomResourceDefinitions.
                    items:
                      description: CustomResource is a kind whose objects an operator
                        in the super cluster serves for tenants.
                      properties:
                        group:
                          description: group is the kind's API group, such as cert-manager.io.
                          maxLength: 253
                          type: string
                        hostNames:
                          description: hostNames are the fields whose values must
                            be within ingressDomains.
                          items:
                            description: |-
                              FieldPath is the names of nested fields with dots between them, such as spec.issuerRef.name. Where a field is a list,
                              the path leads into each of its items.
                            maxLength: 253
                            pattern: ^spec(\.[-_A-Za-z0-9]+)+$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        kind:
                          description: kind is its name, such as Certificate.
                          maxLength: 63
                          type: string
                        references:
                          description: references are the fields that name other objects
                            of the same namespace. In the super cluster they name
                            the copies.
                          items:
                            description: FieldReference is a field that names another
                              object.
                            properties:
                              kind:
                                description: |-
                                  kind is that of the named object. A Secret or a ConfigMap is copied along. Namespace is for a field that may only name
                                  the object's own namespace. Any other kind must be one that is synced, such as Service or another custom resource.
                                maxLength: 63
                                pattern: ^[A-Z][A-Za-z0-9]*$
                                type: string
                              path:
                                description: path leads to the field.
                                maxLength: 253
                                pattern: ^spec(\.[-_A-Za-z0-9]+)+$
                                type: string
                            required:
                            - kind
                            - path
                            type: object
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        returnedSecrets:
                          description: returnedSecrets are the Secrets that the operator
                            makes for an object. Each is copied to the object's namespace
                            in the tenant.
                          items:
                            description: ReturnedSecret says how the operator of a
                              custom resource names a Secret that it makes.
                            properties:
                              path:
                                description: path leads to the field in which the
                                  object names the Secret.
                                maxLength: 253
                                pattern: ^spec(\.[-_A-Za-z0-9]+)+$
                                type: string
                              suffix:
                                description: suffix is for a Secret whose name is
                                  the object's own followed by this text.
                                maxLength: 63
                                pattern: ^[-.a-z0-9]*[a-z0-9]$
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: give either path or suffix
                              rule: has(self.path) != has(self.suffix)
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                        version:
                          description: version is the one version that tenants use.
                          maxLength: 63
                          type: string
                      required:
                      - group
                      - kind
                      - version
                      type: object
                      x-kubernetes-validations:
                      - message: give the group, version and kind of a custom resource
                        rule: self.group.contains('.') && size(self.version) > 0 &&
                          size(self.kind) > 0
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  defaultResources:
                    description: |-
                      defaultResources go to the containers that name none. A resource that has neither a request nor a limit here
                      gets the built-in ones.
                    properties:
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 64
                          pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                        description: limits are the most that the container may use.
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
                        as Mi or M, such as 512Mi, since m means thousandths of a
                        byte
                      rule: '!self.?limits.?memory.hasValue() || type(self.limits[''memory''])
                        == string && (self.limits[''memory''].matches(''[eE].{4}'')
                        || !isQuantity(self.limits[''memory''])) || !quantity(string(self.limits[''memory''])).isLessThan(quantity(''1Mi''))
                        || self.limits[''memory''] == 0 || self.limits[''memory'']
                        == ''0'''
                    - fieldPath: .limits
                      message: the ephemeral-storage limit must be at least 1Mi; write
                        megabytes as Mi or M, such as 512Mi, since m means thousandths
                        of a byte
                      rule: '!self.?limits[?''ephemeral-storage''].hasValue() || type(self.limits[''ephemeral-storage''])
                        == string && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
                        || !isQuantity(self.limits[''ephemeral-storage''])) || !quantity(string(self.limits[''ephemeral-storage''])).isLessThan(quantity(''1Mi''))
                        || self.limits[''ephemeral-storage''] == 0 || self.limits[''ephemeral-storage'']
                        == ''0'''
                    - fieldPath: .requests
                      message: the cpu request is above its limit; lower the request
                        or raise the limit
                      rule: '!has(self.requests) || !has(self.limits) || !(''cpu''
                        in self.requests && ''cpu'' in self.limits) || type(self.requests[''cpu''])
                        == string && (self.requests[''cpu''].matches(''[eE].{4}'')
                        || !isQuantity(self.requests[''cpu''])) || type(self.limits[''cpu''])
                        == string && (self.limits[''cpu''].matches(''[eE].{4}'') ||
                        !isQuantity(self.limits[''cpu''])) || !quantity(string(self.requests[''cpu''])).isGreaterThan(quantity(string(self.limits[''cpu''])))'
                    - fieldPath: .requests
                      message: the memory request is above its limit; lower the request
                        or raise the limit
                      rule: '!has(self.requests) || !has(self.limits) || !(''memory''
                        in self.requests && ''memory'' in self.limits) || type(self.requests[''memory''])
                        == string && (self.requests[''memory''].matches(''[eE].{4}'')
                        || !isQuantity(self.requests[''memory''])) || type(self.limits[''memory''])
                        == string && (self.limits[''memory''].matches(''[eE].{4}'')
                        || !isQuantity(self.limits[''memory''])) || !quantity(string(self.requests[''memory''])).isGreaterThan(quantity(string(self.limits[''memory''])))'
                    - fieldPath: .requests
                      message: the ephemeral-storage request is above its limit; lower
                        the request or raise the limit
                      rule: '!has(self.requests) || !has(self.limits) || !(''ephemeral-storage''
                        in self.requests && ''ephemeral-storage'' in self.limits)
                        || type(self.requests[''ephemeral-storage'']) == string &&
                        (self.requests[''ephemeral-storage''].matches(''[eE].{4}'')
                        || !isQuantity(self.requests[''ephemeral-storage''])) || type(self.limits[''ephemeral-storage''])
                        == string && (self.limits[''ephemeral-storage''].matches(''[eE].{4}'')
                        || !isQuantity(self.limits[''ephemeral-storage''])) || !quantity(string(self.requests[''ephemeral-storage''])).isGreaterThan(quantity(string(self.limits[''ephemeral-storage''])))'
                  dnsServers:
                    description: |-
                      dnsServers are the CIDRs in which the pods may call port 53, and no other. List the nodes' DNS servers. If egressTo has
                      the block 0.0.0.0/0, the built-in list has the fixed addresses of the resolvers of AWS, Azure and Google Cloud.
                    items:
                      maxLength: 43
                      type: string
                      x-kubernetes-validations:
                      - message: write each as a CIDR, such as 192.0.2.53/32
                        rule: isCIDR(self) && string(cidr(self).masked()) == self
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  drainPatience:
                    description: |-
                      drainPatience is how long a tenant's PodDisruptionBudgets protect its pods on a super node that is cordoned. It is
                      also the longest grace period that a pod gets. The built-in value is 1h.
                    maxLength: 32
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$
                    type: string
                  egressTo:
                    description: egressTo is what the pods may call outside their
                      tenant.
                    items:
                      description: |-
                        NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain combinations of
                        fields are allowed
                      properties:
                        ipBlock:
                          description: |-
                            ipBlock defines policy on a particular IPBlock. If this field is set then
                            neither of the other fields can be.
                          properties:
                            cidr:
                              description: |-
                                cidr is a string representing the IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                              maxLength: 43
                              type: string
                              x-kubernetes-validations:
                              - message: write a CIDR whose host bits are zero, such
                                  as 192.0.2.0/24
                                rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                            except:
                              description: |-
                                except is a slice of CIDRs that should not be included within an IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                                Except values will be rejected if they are outside the cidr range
                              items:
                                maxLength: 43
                                type: string
                              maxItems: 24
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - cidr
                          type: object
                          x-kubernetes-validations:
                          - message: write each entry of except as a CIDR that is
                              a part of cidr
                            rule: '!has(self.except) || !isCIDR(self.cidr) || self.except.all(e,
                              isCIDR(e) && e != self.cidr && cidr(self.cidr).containsCIDR(e))'
                        namespaceSelector:
                          description: |-
                            namespaceSelector selects namespaces using cluster-scoped labels. This field follows
                            standard label selector semantics; if present but empty, it selects all namespaces.

                            If podSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the namespaces selected by namespaceSelector.
                            Otherwise it selects all pods in the namespaces selected by namespaceSelector.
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
                                  rule: (self.operator == 'In' || self.operator ==
                                    'NotIn') == (has(self.values) && size(self.values)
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
                        podSelector:
                          description: |-
                            podSelector is a label selector which selects pods. This field follows standard label
                            selector semantics; if present but empty, it selects all pods.

                            If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the Namespaces selected by NamespaceSelector.
                            Otherwise it selects the pods matching podSelector in the policy's own namespace.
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
                                  rule: (self.operator == 'In' || self.operator ==
                                    'NotIn') == (has(self.values) && size(self.values)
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
                      - message: give each peer either an ipBlock or selectors
                        rule: has(self.ipBlock) != (has(self.namespaceSelector) ||
                          has(self.podSelector))
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  endpointRanges:
                    description: endpointRanges are the CIDRs to which a Service without
                      a selector may lead, besides the tenant's pods.
                    items:
                      maxLength: 43
                      type: string
                      x-kubernetes-validations:
                      - message: write each range as a CIDR, such as 192.0.2.0/24
                        rule: isCIDR(self)
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  ingressClassName:
                    description: ingressClassName is the class of every Ingress that
                      names no offered class. The default is the super cluster's.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  ingressDomains:
                    description: ingressDomains hold the host names that an Ingress,
                      an HTTPRoute or a custom resource may claim. They may contain
                      {tenantID}, {namespace} and {name}.
                    items:
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                      - message: write a domain in lower case, such as {name}.{namespace}.apps.example.com
                        rule: '!format.dns1123Subdomain().validate(self.replace(''{tenantID}'',
                          ''x'').replace(''{namespace}'', ''x'').replace(''{name}'',
                          ''x'')).hasValue()'
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  ingressFrom:
                    description: ingressFrom are those outside a tenant who may call
                      its pods.
                    items:
                      description: |-
                        NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain combinations of
                        fields are allowed
                      properties:
                        ipBlock:
                          description: |-
                            ipBlock defines policy on a particular IPBlock. If this field is set then
                            neither of the other fields can be.
                          properties:
                            cidr:
                              description: |-
                                cidr is a string representing the IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                              maxLength: 43
                              type: string
                              x-kubernetes-validations:
                              - message: write a CIDR whose host bits are zero, such
                                  as 192.0.2.0/24
                                rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                            except:
                              description: |-
                                except is a slice of CIDRs that should not be included within an IPBlock
                                Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                                Except values will be rejected if they are outside the cidr range
                              items:
                                maxLength: 43
                                type: string
                              maxItems: 24
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - cidr
                          type: object
                          x-kubernetes-validations:
                          - message: write each entry of except as a CIDR that is
                              a part of cidr
                            rule: '!has(self.except) || !isCIDR(self.cidr) || self.except.all(e,
                              isCIDR(e) && e != self.cidr && cidr(self.cidr).containsCIDR(e))'
                        namespaceSelector:
                          description: |-
                            namespaceSelector selects namespaces using cluster-scoped labels. This field follows
                            standard label selector semantics; if present but empty, it selects all namespaces.

                            If podSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the namespaces selected by namespaceSelector.
                            Otherwise it selects all pods in the namespaces selected by namespaceSelector.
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
                                  rule: (self.operator == 'In' || self.operator ==
                                    'NotIn') == (has(self.values) && size(self.values)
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
                        podSelector:
                          description: |-
                            podSelector is a label selector which selects pods. This field follows standard label
                            selector semantics; if present but empty, it selects all pods.

                            If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects
                            the pods matching podSelector in the Namespaces selected by NamespaceSelector.
                            Otherwise it selects the pods matching podSelector in the policy's own namespace.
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
                                  rule: (self.operator == 'In' || self.operator ==
                                    'NotIn') == (has(self.values) && size(self.values)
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
                      - message: give each peer either an ipBlock or selectors
                        rule: has(self.ipBlock) != (has(self.namespaceSelector) ||
                          has(self.podSelector))
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  keepDeletedVolumes:
                    description: |-
                      keepDeletedVolumes is how long a tenant with a backup schedule keeps the data of a deleted claim. 0s keeps none.
                      The built-in value is 24h.
                    maxLength: 32
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h))+$
                    type: string
                  offers:
                    description: offers are objects of the super cluster that each
                      tenant gets a read-only copy of.
                    items:
                      description: Offer names an object of the super cluster that
                        appears in tenants.
                      properties:
                        kind:
                          description: kind is Secret, ConfigMap, Service, IngressClass
                            or Gateway.
                          enum:
                          - Secret
                          - ConfigMap
                          - Service
                          - IngressClass
                          - Gateway
                          type: string
                        name:
                          description: name is the object's in the super cluster.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        namespace:
                          description: namespace is the object's in the super cluster.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        tenantName:
                          description: tenantName is the copy's name in the tenant.
                            The default is name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        tenantNamespace:
                          description: tenantNamespace is the copy's namespace in
                            the tenant, which is created if it is missing. The default
                            is namespace.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: give a namespace for every kind but IngressClass
                        rule: has(self.__namespace__) == (self.kind != 'IngressClass')
                      - message: an IngressClass has no namespace; remove tenantNamespace
                        rule: '!has(self.tenantNamespace) || self.kind != ''IngressClass'''
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  placement:
                    description: placement is given to every pod. The built-in priorityClassName
                      is capn-workload.
                    properties:
                      nodeSelector:
                        additionalProperties:
                          maxLength: 63
                          pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                          type: string
                        description: nodeSelector holds labels that a node of the
                          super cluster must have.
                        maxProperties: 32
                        type: object
                      priorityClassName:
                        description: priorityClassName is a PriorityClass of the super
                          cluster.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      runtimeClassName:
                        description: runtimeClassName is a RuntimeClass of the super
                          cluster.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      tolerations:
                        description: tolerations let the pods run on tainted nodes
                          of the super cluster.
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .nodeSelector
                      message: write each key as a label's key, such as example.com/pool
                      rule: '!has(self.nodeSelector) || self.nodeSelector.all(key,
                        !format.qualifiedName().validate(key).hasValue())'
                    - fieldPath: .tolerations
                      message: an effect must be NoSchedule, PreferNoSchedule or NoExecute
                      rule: '!has(self.tolerations) || self.tolerations.all(t, !has(t.effect)
                        || size(t.effect) == 0 || t.effect == ''NoSchedule'' || t.effect
                        == ''PreferNoSchedule'' || t.effect == ''NoExecute'')'
                    - fieldPath: .tolerations
                      message: give each toleration the operator Exists and no value,
                        or the operator Equal and a key
                      rule: '!has(self.tolerations) || self.tolerations.all(t, has(t.operator)
                        && t.operator == ''Exists'' ? !has(t.value) || size(t.value)
                        == 0 : (!has(t.operator) || t.operator == ''Equal'') && has(t.key)
                        && size(t.key) > 0)'
                  podSecurity:
                    description: |-
                      podSecurity is the Pod Security level to enforce. The built-in level is baseline. There is no privileged,
                      because such a pod could read the keys of every control plane on its node.
                    enum:
                    - baseline
                    - restricted
                    type: string
                  quota:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      maxLength: 64
                      minimum: 0
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: quota has the hard limits of each tenant's ResourceQuota.
                      Each replaces the built-in limit of its name.
                    maxProperties: 128
                    type: object
                    x-kubernetes-validations:
                    - message: a ResourceQuota has no such limit; write each name
                        as Kubernetes does, such as pods, requests.memory or count/ingresses.networking.k8s.io
                      rule: self.all(name, name.matches('^((requests[.]|limits[.])?(cpu|memory|ephemeral-storage)|(requests[.])?hugepages-.+|requests[.]storage|pods|resourcequotas|services([.]nodeports|[.]loadbalancers)?|replicationcontrollers|secrets|configmaps|persistentvolumeclaims)$')
                        || name.contains('/') && !format.qualifiedName().validate(name).hasValue())
                  runtimeClasses:
                    description: runtimeClasses are those that a pod may name, beside
                      the one in placement. "*" allows all.
                    items:
                      description: ClassName is the name of a class in the super cluster,
                        or "*".
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                      - message: write the name of a class, in lower case, or *
                        rule: self == '*' || self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  sharedImages:
                    description: |-
                      sharedImages are the repositories whose images a pod may take from its node's cache. Any other image is pulled at
                      each start, with the pod's own credentials. The built-in list has registry.k8s.io and the manager's --image-mirror.
                    items:
                      description: ImageRepository is a registry or a path in one,
                        such as registry.example.com/kubernetes, or "*".
                      maxLength: 255
                      type: string
                      x-kubernetes-validations:
                      - message: write a registry or a path in one, such as registry.example.com/kubernetes,
                          with no scheme or tag; or *
                        rule: self == '*' || self.matches('^[a-zA-Z0-9][-.a-zA-Z0-9]*(:[0-9]+)?(/[-._a-z0-9]+)*/?$')
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  storageClasses:
                    description: storageClasses are offered to tenants, and "*" offers
                      all. If the list is left out, the super cluster's default class
                      is.
                    items:
                      description: ClassName is the name of a class in the super cluster,
                        or "*".
                      maxLength: 253
                      type: string
                      x-kubernetes-validations:
                      - message: write the name of a class, in lower case, or *
                        rule: self == '*' || self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  syncer:
                    description: syncer limits what each tenant's syncer puts into
                      the super cluster.
                    properties:
                      requestsPerSecond:
                        description: |-
                          requestsPerSecond is the rate of the syncer's requests, for all kinds together. A large write counts as several.
                          The built-in value is 100.
                        format: int32
                        maximum: 10000
                        minimum: 1
                        type: integer
                      storedBytes:
                        anyOf:
                        - type: integer
                        - type: string
                        description: storedBytes is the most that all of a tenant's
                          copies may take up together. The built-in value is 64Mi.
                        maxLength: 64
                        pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: storedBytes must be at least 1Mi; write it with
                            a unit, such as 64Mi
                          rule: '!string(self).matches(''[eE].{4}'') && isQuantity(string(self))
                            && !quantity(string(self)).isLessThan(quantity(''1Mi''))'
                    type: object
                type: object
            required:
            - namespaceSelector
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name: built-in stands for the rules that apply without
            a NestedPolicy; choose another name'
          rule: self.metadata.name != 'built-in'
    served: true
    storage: true
    subresources: {}
