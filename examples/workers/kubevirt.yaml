# These workers are KubeVirt VMs, made by Cluster API Provider KubeVirt through its API v1alpha1.
# This file was checked against that provider's source, and has not been run.
#
# Add it to a cluster made from the flavor external-workers, and put this under the NestedCluster's spec.workers.external:
#   infrastructureTemplateRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: KubevirtClusterTemplate, name: "${CLUSTER_NAME}"}
#
# The VMs run in the Cluster's namespace, so the management cluster needs KubeVirt, and no credentials. To run them elsewhere,
# name a Secret with that cluster's kubeconfig in the cluster template's infraClusterSecretRef. Bring a container disk for this
# Kubernetes version. Choose a POD_CIDR and a SERVICE_CIDR that do not overlap those of the cluster that runs the VMs. They must
# reach the endpoint's two ports: the API's and konnectivity's (8132 by default).
#
# No cloud controller manager is needed: the provider sets each Node's provider ID. If you add one for Services of type
# LoadBalancer, keep it off the control plane Nodes, which run no pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-workers-kubevirt
  labels:
    capn.cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [kubevirtclustertemplates]
    verbs: [get, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [kubevirtclusters]
    verbs: [get, create, patch, delete]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtClusterTemplate
metadata:
  name: "${CLUSTER_NAME}"
spec:
  template:
    metadata:
      annotations:
        # Without this, the provider makes a Service for control plane VMs, even when it is given an endpoint.
        cluster.x-k8s.io/managed-by: capn
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: KubevirtMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      virtualMachineTemplate:
        spec:
          runStrategy: Always
          template:
            spec:
              # The provider then drains the Node before its VM is evicted.
              evictionStrategy: External
              domain:
                cpu: {cores: 2}
                memory: {guest: 4Gi}
                devices:
                  disks:
                    - name: root
                      disk: {bus: virtio}
              volumes:
                - name: root
                  containerDisk:
                    image: "${NODE_VM_IMAGE_TEMPLATE}"
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      # The defaults suffice, but the spec may not be empty. Leave the Node's name alone: the provider looks for the machine's.
      format: cloud-config
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  replicas: ${WORKER_MACHINE_COUNT:=2}
  selector:
    matchLabels: {}
  template:
    spec:
      clusterName: "${CLUSTER_NAME}"
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: "${CLUSTER_NAME}-workers"
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: KubevirtMachineTemplate
        name: "${CLUSTER_NAME}-workers"
