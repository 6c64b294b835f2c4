# These workers are EC2 instances, made by Cluster API Provider AWS through its API v1beta2.
# This file was checked against that provider's source, and has not been run.
#
# Add it to a cluster made from the flavor external-workers, and put this under the NestedCluster's spec.workers.external:
#   infrastructureTemplateRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSClusterTemplate, name: "${CLUSTER_NAME}"}
#
# The provider uses the credentials that it was installed with, and makes no network here. Bring a subnet, a security group,
# an AMI for this Kubernetes version, and the IAM objects of clusterawsadm. Workers must reach each other, Secrets Manager,
# and the endpoint's two ports: the API's and konnectivity's (8132 by default).
#
# Install the AWS cloud controller manager on the workers, because control plane Nodes run no pods. Replace its node selector
# and affinity with the selector kubernetes.io/os: linux, and let it tolerate Nodes that are not ready. It needs the rights of
# clusterawsadm's control-plane policy, which the default instance profile below lacks.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capn-workers-aws
  labels:
    capn.cluster.x-k8s.io/aggregate-to-manager: "true"
rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [awsclustertemplates]
    verbs: [get, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [awsclusters]
    verbs: [get, create, patch, delete]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSClusterTemplate
metadata:
  name: "${CLUSTER_NAME}"
spec:
  template:
    metadata:
      annotations:
        # Without this, the provider starts no instance for a kubeadm control plane until it has a load balancer of its own,
        # even if that is disabled. With it, the provider leaves the AWSCluster alone.
        cluster.x-k8s.io/managed-by: capn
    spec:
      region: "${AWS_REGION}"
      controlPlaneLoadBalancer:
        loadBalancerType: disabled
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      instanceType: "${AWS_NODE_MACHINE_TYPE}"
      ami:
        id: "${AWS_AMI_ID}"
      iamInstanceProfile: "${AWS_INSTANCE_PROFILE:=nodes.cluster-api-provider-aws.sigs.k8s.io}"
      subnet:
        id: "${AWS_SUBNET_ID}"
      additionalSecurityGroups:
        - id: "${AWS_SECURITY_GROUP_ID}"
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
          name: "{{ ds.meta_data.local_hostname }}"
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
        kind: AWSMachineTemplate
        name: "${CLUSTER_NAME}-workers"
