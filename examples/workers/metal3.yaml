# These workers are bare-metal hosts, provisioned by Cluster API Provider Metal3 through its API v1beta1.
# This file was checked against that provider's source, and has not been run.
#
# Add it to a cluster made from the flavor external-workers, and put this under the NestedCluster's spec.workers.external:
#   infrastructureTemplateRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: Metal3ClusterTemplate, name: "${CLUSTER_NAME}"}
#
# Register BareMetalHosts, with their BMC credentials, in the Cluster's namespace. Bring a disk image that has cloud-init and
# this version of kubeadm and the kubelet. Hosts need DHCP; for static addresses, add a Metal3DataTemplate. They must reach the
# endpoint's two ports: the API's and konnectivity's (8132 by default).
#
# No cloud controller manager is needed: the provider finds each Node by the label metal3.io/uuid, and sets its provider ID.
# The provider releases no host while the NestedCluster is not Ready, so wake a hibernated cluster before you delete it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-workers-metal3
  labels:
    capn.cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [metal3clustertemplates]
    verbs: [get, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [metal3clusters]
    verbs: [get, create, patch, delete]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3ClusterTemplate
metadata:
  name: "${CLUSTER_NAME}"
spec:
  template:
    spec:
      cloudProviderEnabled: false
      # The provider refuses a template without an endpoint. The Metal3Cluster gets the tenant's instead of this one.
      controlPlaneEndpoint:
        host: placeholder.invalid
        port: 6443
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3MachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      image:
        url: "${IMAGE_URL}"
        format: "${IMAGE_FORMAT:=raw}"
        checksum: "${IMAGE_CHECKSUM}"
        checksumType: "${IMAGE_CHECKSUM_TYPE:=sha256}"
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.name }}"
          kubeletExtraArgs:
            - {name: node-labels, value: "metal3.io/uuid={{ ds.meta_data.uuid }}"}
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
        kind: Metal3MachineTemplate
        name: "${CLUSTER_NAME}-workers"
