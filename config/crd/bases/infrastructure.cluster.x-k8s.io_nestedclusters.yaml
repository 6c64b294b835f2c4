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
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.hostNamespace
      name: Host Namespace
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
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
                  controlPlaneEndpoint is the address of the tenant's API. Written once; the default is
                  apiserver.<hostNamespace>.svc on port 6443. Any other address must lead to that Service.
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
              hibernated:
                description: hibernated asks to stop the tenant's pods and keep its
                  data. This release does not support it.
                type: boolean
              hostNamespace:
                description: |-
                  hostNamespace is the namespace in the super cluster that holds the tenant's pods, volumes and keys.
                  The manager creates it and refuses one that is not this tenant's. Written once; the default is made from
                  this object's namespace, name and tenantID.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              superCluster:
                description: |-
                  superCluster names the cluster that runs the pods. The default is the management cluster, and this
                  release supports no other. It cannot be added or removed later.
                properties:
                  kubeconfigSecretRef:
                    description: kubeconfigSecretRef is a Secret in this object's
                      namespace that holds the super cluster's kubeconfig.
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
                - kubeconfigSecretRef
                type: object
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
                  Set it yourself only to adopt the data that deletionPolicy Retain left behind.
                maxLength: 63
                minLength: 8
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              workers:
                default: {}
                description: workers says what runs the tenant's own pods.
                properties:
                  type:
                    default: None
                    description: |-
                      type is None for a tenant that is only an API. Virtual (pods run in the super cluster) and External
                      (real kubelets join) are not supported by this release. It cannot be changed later.
                    enum:
                    - None
                    - Virtual
                    - External
                    type: string
                    x-kubernetes-validations:
                    - message: workers.type cannot be changed; create a new cluster
                      rule: self == oldSelf
                type: object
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
            - fieldPath: .superCluster
              message: superCluster cannot be added or removed; create a new cluster
              rule: has(self.superCluster) == has(oldSelf.superCluster)
          status:
            description: status is what the manager last observed.
            properties:
              conditions:
                description: conditions are Ready and Paused.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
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
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
