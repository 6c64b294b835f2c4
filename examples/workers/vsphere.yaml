# These workers are vSphere VMs, made by Cluster API Provider vSphere through its API v1beta1, outside supervisor mode.
# This file was checked against that provider's source, and has not been run.
#
# Add it to a cluster made from the flavor external-workers, and put this under the NestedCluster's spec.workers.external:
#   infrastructureTemplateRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereClusterTemplate, name: "${CLUSTER_NAME}"}
#
# Create the Secret ${CLUSTER_NAME}-vsphere beside the Cluster, with the keys username and password. The provider deletes it
# with the cluster. Bring a VM template for this Kubernetes version, and a network with DHCP. Workers must reach the endpoint's
# two ports: the API's and konnectivity's (8132 by default).
#
# Install the vSphere cloud controller manager on the workers, because control plane Nodes run no pods. Replace its affinity
# for the control plane with the node selector kubernetes.io/os: linux.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-workers-vsphere
  labels:
    capn.cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [vsphereclustertemplates]
    verbs: [get, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [vsphereclusters]
    verbs: [get, create, patch, delete]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereClusterTemplate
metadata:
  name: "${CLUSTER_NAME}"
spec:
  template:
    # The provider never makes a load balancer, so there is none to turn off.
    spec:
      server: "${VSPHERE_SERVER}"
      thumbprint: "${VSPHERE_TLS_THUMBPRINT}"
      identityRef:
        kind: Secret
        name: "${CLUSTER_NAME}-vsphere"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      server: "${VSPHERE_SERVER}"
      template: "${VSPHERE_TEMPLATE}"
      datacenter: "${VSPHERE_DATACENTER}"
      datastore: "${VSPHERE_DATASTORE}"
      folder: "${VSPHERE_FOLDER}"
      resourcePool: "${VSPHERE_RESOURCE_POOL}"
      numCPUs: 2
      memoryMiB: 4096
      network:
        devices:
          - networkName: "${VSPHERE_NETWORK}"
            dhcp4: true
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      preKubeadmCommands:
        - hostnamectl set-hostname "{{ local_hostname }}"
      joinConfiguration:
        nodeRegistration:
          name: "{{ local_hostname }}"
          kubeletExtraArgs:
            - {name: cloud-provider, value: external}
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
        kind: VSphereMachineTemplate
        name: "${CLUSTER_NAME}-workers"
