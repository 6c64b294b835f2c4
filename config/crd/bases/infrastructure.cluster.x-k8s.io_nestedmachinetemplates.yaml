---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nestedmachinetemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: NestedMachineTemplate
    listKind: NestedMachineTemplateList
    plural: nestedmachinetemplates
    singular: nestedmachinetemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.storage.className
      name: Storage Class
      type: string
    - jsonPath: .spec.template.spec.storage.size
      name: Size
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NestedMachineTemplate is what KubeadmControlPlane or a MachineSet makes NestedMachines from. Its
          spec.template.spec is immutable: to roll out a change, create a new template and refer to that.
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
                description: template is copied into each NestedMachine.
                properties:
                  metadata:
                    description: metadata holds labels and annotations for each NestedMachine.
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
                    description: spec is a NestedMachine's spec without providerID.
                    properties:
                      apiServer:
                        default: {}
                        description: apiServer adds to the kubeadm settings of a control
                          plane machine's API server.
                        properties:
                          audit:
                            description: audit turns on the audit log.
                            properties:
                              enabled:
                                description: enabled turns the log on.
                                type: boolean
                              policy:
                                description: |-
                                  policy is the text of an audit Policy. The default records the metadata of every write but those of Leases and
                                  events, and of every read of a Secret that is no watch.
                                maxLength: 32768
                                type: string
                            required:
                            - enabled
                            type: object
                          certSANs:
                            description: certSANs are more names for the API server's
                              certificate.
                            items:
                              maxLength: 253
                              minLength: 1
                              type: string
                            maxItems: 100
                            type: array
                            x-kubernetes-list-type: atomic
                          encryption:
                            description: encryption turns on encryption at rest. A
                              new machine is refused if it lacks the key with which
                              the others write.
                            properties:
                              secretKeyRef:
                                description: secretKeyRef holds an EncryptionConfiguration.
                                  The Secret must not change while a machine names
                                  it, so put each new version in a new Secret.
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
                            required:
                            - secretKeyRef
                            type: object
                          extraArgs:
                            description: extraArgs are more flags. One that kubeadm's
                              extraArgs also has takes the value given here.
                            items:
                              description: Arg is a flag of a component.
                              properties:
                                name:
                                  description: name is the flag's name, without dashes
                                    in front.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                value:
                                  description: value is the flag's value.
                                  maxLength: 1024
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            maxItems: 100
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          extraVolumes:
                            description: extraVolumes are more writable directories
                              of the API server, which sidecars can share.
                            items:
                              description: SharedDirectory is a directory that the
                                API server shares with sidecars.
                              properties:
                                mountPath:
                                  description: mountPath is where the API server sees
                                    the directory.
                                  maxLength: 512
                                  pattern: ^/
                                  type: string
                                name:
                                  description: name is what a sidecar's mount gives
                                    as its extraVolume.
                                  maxLength: 63
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                  type: string
                              required:
                              - mountPath
                              - name
                              type: object
                            maxItems: 8
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          files:
                            description: files are more files for the machine. A component
                              gets each one that its flags name.
                            items:
                              description: File is a file of a machine.
                              properties:
                                content:
                                  description: content is the file's text.
                                  maxLength: 32768
                                  minLength: 1
                                  type: string
                                path:
                                  description: path is absolute, and must not be that
                                    of one of kubeadm's files.
                                  maxLength: 512
                                  pattern: ^/
                                  type: string
                                secretKeyRef:
                                  description: secretKeyRef takes the content from
                                    a Secret in the Cluster's namespace, which must
                                    not change while the machine exists.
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
                              required:
                              - path
                              type: object
                              x-kubernetes-validations:
                              - message: exactly one of the fields in [content secretKeyRef]
                                  must be set
                                rule: '[has(self.content),has(self.secretKeyRef)].filter(x,x==true).size()
                                  == 1'
                            maxItems: 32
                            type: array
                            x-kubernetes-list-map-keys:
                            - path
                            x-kubernetes-list-type: map
                          oidc:
                            description: oidc lets users log in with tokens from an
                              OpenID Connect issuer. The policy must allow egress
                              to the issuer.
                            properties:
                              ca:
                                description: ca has the PEM certificates of the issuer's
                                  CA, if that is private.
                                maxLength: 32768
                                type: string
                              clientID:
                                description: clientID is the audience that a token
                                  must have.
                                maxLength: 256
                                minLength: 1
                                type: string
                              groupsClaim:
                                description: groupsClaim is the claim with the user's
                                  groups.
                                maxLength: 256
                                type: string
                              groupsPrefix:
                                description: groupsPrefix goes before each group's
                                  name. The default is "oidc:", so that no token can
                                  claim one of Kubernetes' own groups.
                                maxLength: 256
                                type: string
                              issuerURL:
                                description: issuerURL is the issuer's address.
                                maxLength: 1024
                                pattern: ^https://
                                type: string
                              usernameClaim:
                                description: usernameClaim is the claim with the user's
                                  name. The default is sub.
                                maxLength: 256
                                type: string
                              usernamePrefix:
                                description: usernamePrefix goes before each user's
                                  name. The default is the issuer's URL, or nothing
                                  for the claim email.
                                maxLength: 256
                                type: string
                            required:
                            - clientID
                            - issuerURL
                            type: object
                        type: object
                      capacity:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 64
                          pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          capacity is what a worker's Node offers to the tenant's scheduler. It reserves nothing in the super cluster.
                          What is left out defaults to 16 CPUs, 64Gi of memory, 256Gi of ephemeral storage and 110 pods.
                        type: object
                      etcd:
                        description: etcd chooses the image of a control plane machine's
                          etcd.
                        properties:
                          imageRepository:
                            description: imageRepository is where the image named
                              etcd comes from.
                            maxLength: 512
                            type: string
                          imageTag:
                            description: imageTag is the image's tag, such as 3.6.5-0.
                            maxLength: 256
                            type: string
                        type: object
                      imagePullSecrets:
                        description: |-
                          imagePullSecrets are registry credentials in this object's namespace, of type
                          kubernetes.io/dockerconfigjson or kubernetes.io/dockercfg. The manager copies them to the host namespace.
                        items:
                          description: |-
                            LocalObjectReference contains enough information to let you locate the
                            referenced object inside the same namespace.
                          properties:
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                          x-kubernetes-validations:
                          - message: name the Secret
                            rule: has(self.name) && size(self.name) > 0
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      placement:
                        default: {}
                        description: placement says which nodes of the super cluster
                          may run the pods.
                        properties:
                          nodeSelector:
                            additionalProperties:
                              type: string
                            description: nodeSelector holds labels that a node of
                              the super cluster must have.
                            maxProperties: 32
                            type: object
                          priorityClassName:
                            description: priorityClassName is a PriorityClass of the
                              super cluster.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                          runtimeClassName:
                            description: runtimeClassName is a RuntimeClass of the
                              super cluster.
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
                      podMetadata:
                        description: podMetadata is added to the machine's pods. The
                          policy must allow each key.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: annotations are added to each pod.
                            maxProperties: 32
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: labels are added to each pod.
                            maxProperties: 32
                            type: object
                        type: object
                      resources:
                        default: {}
                        description: resources are each container's requests and limits.
                        properties:
                          agent:
                            description: agent, the vn-agent, requests 5m of CPU and
                              32Mi of memory by default.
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
                          apiServer:
                            description: apiServer requests 35m of CPU and 256Mi of
                              memory by default.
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
                          controllerManager:
                            description: controllerManager requests 10m of CPU and
                              64Mi of memory by default.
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
                          etcd:
                            description: etcd requests 15m of CPU and 64Mi of memory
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
                          scheduler:
                            description: scheduler requests 5m of CPU and 32Mi of
                              memory by default.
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
                      sidecars:
                        description: sidecars run beside a control plane machine's
                          API server. They start before it, in this order, and stop
                          after it.
                        items:
                          description: |-
                            Sidecar is a container in the pod of a machine's API server, such as a KMS plugin or a log shipper. It shares that pod's
                            network and user, meets Pod Security restricted, and can write only to /tmp and to the volumes that it shares.
                          properties:
                            args:
                              description: args replace the image's arguments.
                              items:
                                maxLength: 16384
                                type: string
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                            command:
                              description: command replaces the image's entry point.
                                As in a pod, $(NAME) stands for one of the container's
                                variables.
                              items:
                                maxLength: 16384
                                type: string
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                            env:
                              description: env has the container's variables.
                              items:
                                description: SidecarVariable is an environment variable.
                                properties:
                                  name:
                                    description: name is the variable's.
                                    maxLength: 256
                                    pattern: ^[-._a-zA-Z][-._a-zA-Z0-9]*$
                                    type: string
                                  value:
                                    description: value is the variable's text.
                                    maxLength: 16384
                                    type: string
                                  valueFrom:
                                    description: valueFrom takes the value from a
                                      Secret, each time the container starts.
                                    properties:
                                      secretKeyRef:
                                        description: secretKeyRef is a key of a Secret
                                          in the Cluster's namespace.
                                        properties:
                                          key:
                                            description: key is one of its keys.
                                            maxLength: 253
                                            pattern: ^[-._a-zA-Z0-9]+$
                                            type: string
                                          name:
                                            description: name is the Secret's.
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                            type: string
                                        required:
                                        - key
                                        - name
                                        type: object
                                    required:
                                    - secretKeyRef
                                    type: object
                                required:
                                - name
                                type: object
                                x-kubernetes-validations:
                                - message: give either value or valueFrom
                                  rule: '!(has(self.value) && has(self.valueFrom))'
                              maxItems: 64
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                            image:
                              description: image must come from one of the policy's
                                imageRepositories.
                              maxLength: 512
                              minLength: 1
                              type: string
                            mounts:
                              description: mounts are all that the container gets
                                of the machine's files and of Secrets.
                              items:
                                description: SidecarMount gives a sidecar a shared
                                  volume, a Secret or a file.
                                properties:
                                  extraVolume:
                                    description: |-
                                      extraVolume is the name of a writable volume in kubeadm's clusterConfiguration.apiServer.extraVolumes. It becomes a
                                      directory that the sidecar shares with the API server, and that lasts as long as the pod.
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  file:
                                    description: file is the path of one of the kubeadm
                                      configuration's files.
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  mountPath:
                                    description: mountPath is where the container
                                      sees it.
                                    maxLength: 512
                                    minLength: 1
                                    type: string
                                  readOnly:
                                    description: readOnly keeps the sidecar from writing
                                      to an extraVolume. A Secret or a file is always
                                      read-only.
                                    type: boolean
                                  secretName:
                                    description: secretName is a Secret in the Cluster's
                                      namespace. Its keys become files, which are
                                      kept current.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                    type: string
                                required:
                                - mountPath
                                type: object
                                x-kubernetes-validations:
                                - message: exactly one of the fields in [extraVolume
                                    secretName file] must be set
                                  rule: '[has(self.extraVolume),has(self.secretName),has(self.file)].filter(x,x==true).size()
                                    == 1'
                              maxItems: 16
                              type: array
                              x-kubernetes-list-map-keys:
                              - mountPath
                              x-kubernetes-list-type: map
                            name:
                              description: name is the container's, and stands in
                                the machine's conditions.
                              maxLength: 40
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            resources:
                              description: resources are the container's requests
                                and limits. It requests 5m of CPU and 32Mi of memory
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
                          required:
                          - image
                          - name
                          type: object
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      storage:
                        default: {}
                        description: storage is the PersistentVolumeClaim that holds
                          etcd's data. A worker has none.
                        properties:
                          className:
                            description: className is a StorageClass of the super
                              cluster. The default is the super cluster's default
                              class.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                          size:
                            anyOf:
                            - type: integer
                            - type: string
                            description: |-
                              size is the capacity to request, at least 256Mi. The default is 8Gi: etcd's 2Gi quota, as much again for a
                              defragmentation, and room for its log and snapshots.
                            maxLength: 64
                            pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: size must be at least 256Mi, since etcd preallocates
                                its log; write it with a unit, such as 8Gi
                              rule: '!string(self).matches(''[eE].{4}'') && isQuantity(string(self))
                                && !quantity(string(self)).isLessThan(quantity(''256Mi''))'
                        type: object
                    type: object
                type: object
            required:
            - template
            type: object
          status:
            description: status lets the cluster autoscaler scale a MachineDeployment
              up from zero.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  maxLength: 64
                  pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                  x-kubernetes-int-or-string: true
                description: capacity is spec.template.spec.capacity with its defaults.
                type: object
              nodeInfo:
                description: nodeInfo is the Node's platform.
                properties:
                  architecture:
                    description: architecture is the one that placement.nodeSelector
                      asks for, or else the manager's.
                    type: string
                  operatingSystem:
                    description: operatingSystem is linux.
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
