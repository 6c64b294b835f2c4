---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nestedbackups.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: NestedBackup
    listKind: NestedBackupList
    plural: nestedbackups
    singular: nestedbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.bytes
      name: Bytes
      type: integer
    - jsonPath: .status.object
      name: Object
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NestedBackup stores one encrypted snapshot of a tenant's etcd, with the tenant's CAs, service account key and EncryptionConfiguration.
          Deleting it, or its Cluster, leaves the stored object.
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
            description: spec says what to back up and where. It cannot be changed.
            properties:
              clusterName:
                description: clusterName is a Cluster in this object's namespace.
                maxLength: 63
                minLength: 1
                type: string
              store:
                description: store is where the backup goes.
                properties:
                  addressingStyle:
                    description: |-
                      addressingStyle says whether the bucket goes in the URL's path or in its host name. The default is the host name
                      for AWS, Google Cloud and Alibaba Cloud, and the path for any other store.
                    enum:
                    - Path
                    - VirtualHosted
                    type: string
                  bucket:
                    description: bucket must exist.
                    pattern: ^[a-z0-9][-.a-z0-9]{1,61}[a-z0-9]$
                    type: string
                  caBundle:
                    description: caBundle has the PEM certificates of a private CA.
                      The store's certificate must then come from it.
                    maxLength: 65536
                    minLength: 1
                    type: string
                  credentialsSecretName:
                    description: |-
                      credentialsSecretName is a Secret in this object's namespace with the keys AWS_ACCESS_KEY_ID and
                      AWS_SECRET_ACCESS_KEY, and optionally AWS_SESSION_TOKEN and ca.crt. Only the manager reads it.
                      Without it the manager uses its own identity, if the policy has this store in backups.platformStores.
                    maxLength: 253
                    minLength: 1
                    type: string
                  encryptionKeySecretRef:
                    description: |-
                      encryptionKeySecretRef holds what age-keygen writes. The first key encrypts, and any decrypts.
                      Keep a copy outside the cluster: no backup can be read without it.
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
                  endpoint:
                    description: endpoint is the service's URL, such as https://s3.eu-west-1.amazonaws.com.
                    maxLength: 300
                    type: string
                    x-kubernetes-validations:
                    - message: write endpoint as https://HOST[:PORT], without the
                        bucket
                      rule: self.matches('^https?://[^/@?# ]+/?$')
                  prefix:
                    description: prefix is a folder in the bucket.
                    maxLength: 256
                    type: string
                    x-kubernetes-validations:
                    - message: write prefix as folders of letters, digits, dots, dashes
                        and underscores, such as backups/eu
                      rule: self.matches('^([-_a-zA-Z0-9][-._a-zA-Z0-9]*(/|$))*$')
                  region:
                    description: region is the bucket's. By default the service is
                      asked.
                    maxLength: 63
                    pattern: ^[-_a-zA-Z0-9]+$
                    type: string
                required:
                - bucket
                - encryptionKeySecretRef
                - endpoint
                type: object
            required:
            - clusterName
            - store
            type: object
            x-kubernetes-validations:
            - message: a NestedBackup cannot be changed; create another
              rule: self == oldSelf
          status:
            description: status is what the manager last observed.
            properties:
              bytes:
                description: bytes is the size of the stored object.
                format: int64
                type: integer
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
              dataID:
                description: |-
                  dataID is the same for all backups of one tenant's data, also after a move, an adoption or a restore in place.
                  A schedule prunes only the backups that have its tenant's.
                type: string
              kubernetesVersion:
                description: kubernetesVersion is the newest that a control plane
                  machine had.
                type: string
              object:
                description: object is the backup's key in the bucket. It is set once
                  the backup was read back and found whole.
                type: string
              takenAt:
                description: takenAt is when the snapshot began. It has every write
                  that was acknowledged by then.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
