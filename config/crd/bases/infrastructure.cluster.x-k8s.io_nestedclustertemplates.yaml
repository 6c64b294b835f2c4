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
                      which no two clusters share.
                    properties:
                      deletionPolicy:
                        description: deletionPolicy is Delete or Retain. If it is
                          left out, each NestedCluster can have its own.
                        enum:
                        - Delete
                        - Retain
                        type: string
                      hibernated:
                        description: hibernated asks to stop the tenant's pods and
                          keep its data. This release does not support it.
                        type: boolean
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
                            - message: workers.type cannot be changed; create a new
                                cluster
                              rule: self == oldSelf
                        type: object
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
