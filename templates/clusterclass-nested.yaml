apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: nested
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: NestedClusterTemplate, name: nested}
    # Retained data is adopted by name.
    naming:
      template: "{{ .cluster.name }}"
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: nested}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: NestedMachineTemplate, name: nested}
    healthCheck:
      checks:
        nodeStartupTimeoutSeconds: 600
        unhealthyNodeConditions:
          - {type: Ready, status: "False", timeoutSeconds: 300}
          - {type: Ready, status: Unknown, timeoutSeconds: 300}
        unhealthyMachineConditions:
          - {type: InfrastructureReady, status: "False", timeoutSeconds: 900}
  # Each variable has the shape of the field that it sets, and that field's own validation applies.
  variables:
    - name: endpoint
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The NestedCluster's spec.endpoint.
          properties:
            type: {type: string}
            host: {type: string}
            port: {type: integer}
            annotations: &object {type: object, x-kubernetes-preserve-unknown-fields: true}
            loadBalancer: *object
            gateway: *object
            ingressClassName: {type: string}
    - name: superCluster
      required: false
      schema:
        openAPIV3Schema:
          type: object
          minProperties: 1
          description: The name of a NestedSuperCluster, or the labels by which the manager chooses one.
          properties:
            name: {type: string, minLength: 1}
            matchLabels: {type: object, minProperties: 1, additionalProperties: {type: string}}
    - name: superClusterSecret
      required: false
      schema:
        openAPIV3Schema: {type: string, minLength: 1, description: The Secret with a super cluster's kubeconfig under the key value.}
    - name: deletionPolicy
      required: false
      schema:
        openAPIV3Schema: {type: string, enum: [Delete, Retain], description: What becomes of the data with the Cluster.}
    - name: tenantAccess
      required: false
      schema:
        openAPIV3Schema: {type: string, enum: [Full, HealthChecksOnly], description: What the tenant sees of its control plane.}
    - name: adopt
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The identity of a retained tenant.
          required: [tenantID, hostNamespace]
          properties:
            tenantID: {type: string}
            hostNamespace: {type: string}
    - name: initialRestore
      required: false
      schema:
        openAPIV3Schema: {type: string, description: A NestedRestore from whose backup a new tenant starts.}
    - name: storage
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: Each machine's etcd volume.
          properties:
            size: {type: string}
            className: {type: string}
    - name: resources
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The NestedMachines' spec.resources.
          properties: {etcd: *object, apiServer: *object, controllerManager: *object, scheduler: *object, agent: *object}
    - name: placement
      required: false
      schema:
        openAPIV3Schema:
          type: object
          description: The NestedMachines' spec.placement.
          properties:
            nodeSelector: *object
            tolerations: {type: array, items: *object}
            priorityClassName: {type: string}
            runtimeClassName: {type: string}
    - name: certSANs
      required: false
      schema:
        openAPIV3Schema: {type: array, items: {type: string}, description: More names for the API server's certificate.}
    - name: apiServerArgs
      required: false
      schema:
        openAPIV3Schema:
          type: array
          description: More flags for the API server.
          items:
            type: object
            required: [name, value]
            properties:
              name: {type: string}
              value: {type: string}
  # A patch replaces whatever is at its path, so each sets one field, and only if the Cluster gives it.
  patches:
    - name: deletionPolicy
      enabledIf: "{{ if .deletionPolicy }}true{{ end }}"
      definitions:
        - selector: &cluster
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: NestedClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches: [{op: add, path: /spec/template/spec/deletionPolicy, valueFrom: {variable: deletionPolicy}}]
    - name: tenantAccess
      enabledIf: "{{ if .tenantAccess }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/tenantAccess, valueFrom: {variable: tenantAccess}}]}]
    - name: initialRestore
      enabledIf: "{{ if .initialRestore }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/initialRestore, valueFrom: {variable: initialRestore}}]}]
    - name: adopt.tenantID
      enabledIf: "{{ if .adopt.tenantID }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/tenantID, valueFrom: {variable: adopt.tenantID}}]}]
    - name: adopt.hostNamespace
      enabledIf: "{{ if .adopt.hostNamespace }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/hostNamespace, valueFrom: {variable: adopt.hostNamespace}}]}]
    - name: superCluster
      enabledIf: "{{ if or .superCluster .superClusterSecret }}true{{ end }}"
      definitions:
        - selector: *cluster
          jsonPatches:
            - op: add
              path: /spec/template/spec/superCluster
              valueFrom:
                template: |
                  {{ with .superClusterSecret }}kubeconfigSecretRef: {name: {{ toJson . }} }{{ end }}
                  {{ with .superCluster.name }}name: {{ toJson . }}{{ end }}
                  {{ with .superCluster.matchLabels }}selector: {matchLabels: {{ toJson . }} }{{ end }}
    - name: endpoint.type
      enabledIf: "{{ if .endpoint.type }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/endpoint/type, valueFrom: {variable: endpoint.type}}]}]
    - name: endpoint.host
      enabledIf: "{{ if .endpoint.host }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/endpoint/host, valueFrom: {variable: endpoint.host}}]}]
    - name: endpoint.port
      enabledIf: "{{ if .endpoint.port }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/endpoint/port, valueFrom: {variable: endpoint.port}}]}]
    - name: endpoint.annotations
      enabledIf: "{{ if .endpoint.annotations }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/endpoint/annotations, valueFrom: {variable: endpoint.annotations}}]}]
    - name: endpoint.loadBalancer
      enabledIf: "{{ if .endpoint.loadBalancer }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/endpoint/loadBalancer, valueFrom: {variable: endpoint.loadBalancer}}]}]
    - name: endpoint.gateway
      enabledIf: "{{ if .endpoint.gateway }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/endpoint/gateway, valueFrom: {variable: endpoint.gateway}}]}]
    - name: endpoint.ingressClassName
      enabledIf: "{{ if .endpoint.ingressClassName }}true{{ end }}"
      definitions: [{selector: *cluster, jsonPatches: [{op: add, path: /spec/template/spec/endpoint/ingressClassName, valueFrom: {variable: endpoint.ingressClassName}}]}]
    - name: storage.size
      enabledIf: "{{ if .storage.size }}true{{ end }}"
      definitions:
        - selector: &machine
            apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
            kind: NestedMachineTemplate
            matchResources: {controlPlane: true}
          jsonPatches: [{op: add, path: /spec/template/spec/storage/size, valueFrom: {variable: storage.size}}]
    - name: storage.className
      enabledIf: "{{ if .storage.className }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/storage/className, valueFrom: {variable: storage.className}}]}]
    - name: resources.etcd
      enabledIf: "{{ if .resources.etcd }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/resources/etcd, valueFrom: {variable: resources.etcd}}]}]
    - name: resources.apiServer
      enabledIf: "{{ if .resources.apiServer }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/resources/apiServer, valueFrom: {variable: resources.apiServer}}]}]
    - name: resources.controllerManager
      enabledIf: "{{ if .resources.controllerManager }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/resources/controllerManager, valueFrom: {variable: resources.controllerManager}}]}]
    - name: resources.scheduler
      enabledIf: "{{ if .resources.scheduler }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/resources/scheduler, valueFrom: {variable: resources.scheduler}}]}]
    - name: resources.agent
      enabledIf: "{{ if .resources.agent }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/resources/agent, valueFrom: {variable: resources.agent}}]}]
    - name: placement.nodeSelector
      enabledIf: "{{ if .placement.nodeSelector }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/placement/nodeSelector, valueFrom: {variable: placement.nodeSelector}}]}]
    - name: placement.tolerations
      enabledIf: "{{ if .placement.tolerations }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/placement/tolerations, valueFrom: {variable: placement.tolerations}}]}]
    - name: placement.priorityClassName
      enabledIf: "{{ if .placement.priorityClassName }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/placement/priorityClassName, valueFrom: {variable: placement.priorityClassName}}]}]
    - name: placement.runtimeClassName
      enabledIf: "{{ if .placement.runtimeClassName }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/placement/runtimeClassName, valueFrom: {variable: placement.runtimeClassName}}]}]
    # No patch can add to a list that the KubeadmControlPlaneTemplate may or may not have. So these two go to the
    # machines, and the manager adds them to kubeadm's.
    - name: certSANs
      enabledIf: "{{ if .certSANs }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/apiServer/certSANs, valueFrom: {variable: certSANs}}]}]
    - name: apiServerArgs
      enabledIf: "{{ if .apiServerArgs }}true{{ end }}"
      definitions: [{selector: *machine, jsonPatches: [{op: add, path: /spec/template/spec/apiServer/extraArgs, valueFrom: {variable: apiServerArgs}}]}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: NestedClusterTemplate
metadata:
  name: nested
spec:
  template:
    spec: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: nested
spec:
  template:
    spec:
      rollout:
        before:
          certificatesExpiryDays: 30
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: NestedMachineTemplate
metadata:
  name: nested
spec:
  template:
    spec: {}
