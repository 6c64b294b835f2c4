# These workers are OpenStack servers, made by Cluster API Provider OpenStack through its API v1beta1.
# This file was checked against that provider's source, and has not been run.
#
# Add it to a cluster made from the flavor external-workers, and put this under the NestedCluster's spec.workers.external:
#   infrastructureTemplateRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackClusterTemplate, name: "${CLUSTER_NAME}"}
#
# Create the Secret ${CLUSTER_NAME}-cloud-config beside the Cluster, with the key clouds.yaml, and cacert for a private CA.
# Label it clusterctl.cluster.x-k8s.io/move if the cluster is to move. Bring an image for this Kubernetes version. The provider
# makes a network, a router and security groups. Through that router, workers must reach the endpoint's two ports: the API's
# and konnectivity's (8132 by default).
#
# Install the OpenStack cloud controller manager on the workers, because control plane Nodes run no pods. Replace its node
# selector with kubernetes.io/os: linux, and let it tolerate Nodes that are not ready.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-workers-openstack
  labels:
    capn.cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [openstackclustertemplates]
    verbs: [get, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [openstackclusters]
    verbs: [get, create, patch, delete]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackClusterTemplate
metadata:
  name: "${CLUSTER_NAME}"
spec:
  template:
    spec:
      identityRef:
        name: "${CLUSTER_NAME}-cloud-config"
        cloudName: "${OPENSTACK_CLOUD}"
      # With no apiServerLoadBalancer either, the provider makes nothing for the API and keeps the given endpoint.
      disableAPIServerFloatingIP: true
      externalNetwork:
        id: "${OPENSTACK_EXTERNAL_NETWORK_ID}"
      managedSubnets:
        - cidr: "${OPENSTACK_NODE_CIDR:=10.6.0.0/24}"
          dnsNameservers: ["${OPENSTACK_DNS_NAMESERVERS}"]
      managedSecurityGroups:
        # This lets any network plugin work between the workers.
        allowAllInClusterTraffic: true
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      flavor: "${OPENSTACK_NODE_MACHINE_FLAVOR}"
      image:
        filter:
          name: "${OPENSTACK_IMAGE_NAME}"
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
          name: "{{ local_hostname }}"
          kubeletExtraArgs:
            - {name: cloud-provider, value: external}
            - {name: provider-id, value: "openstack:///{{ instance_id }}"}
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
        kind: OpenStackMachineTemplate
        name: "${CLUSTER_NAME}-workers"
