apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: NestedCluster
    name: "${CLUSTER_NAME}"
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    name: "${CLUSTER_NAME}-cp"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: NestedCluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  deletionPolicy: ${DELETION_POLICY:=Delete}
  workers:
    type: Virtual
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: "${CLUSTER_NAME}-cp"
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT:=1}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: NestedMachineTemplate
        name: "${CLUSTER_NAME}-cp"
  rollout:
    before:
      certificatesExpiryDays: 30
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: NestedMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-cp"
spec:
  template:
    spec:
      storage:
        size: ${ETCD_VOLUME_SIZE:=8Gi}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}-cp"
spec:
  clusterName: "${CLUSTER_NAME}"
  selector:
    matchLabels:
      cluster.x-k8s.io/control-plane: ""
  checks:
    nodeStartupTimeoutSeconds: 600
    # False: a component stays down. Unknown: the agent is silent. The timeout must outlast a pod's move to
    # another node, with its volume and image pulls.
    unhealthyNodeConditions:
      - type: Ready
        status: "False"
        timeoutSeconds: ${UNHEALTHY_TIMEOUT_SECONDS:=300}
      - type: Ready
        status: Unknown
        timeoutSeconds: ${UNHEALTHY_TIMEOUT_SECONDS:=300}
    # For what the tenant cannot see, such as a volume that is being deleted. It is also False while a machine starts.
    unhealthyMachineConditions:
      - type: InfrastructureReady
        status: "False"
        timeoutSeconds: 900
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  replicas: ${WORKER_MACHINE_COUNT}
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: "${CLUSTER_NAME}"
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
        kind: NestedMachineTemplate
        name: "${CLUSTER_NAME}-workers"
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: NestedMachineTemplate
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  template:
    spec:
      capacity:
        cpu: "${WORKER_CPU:=16}"
        memory: ${WORKER_MEMORY:=64Gi}
        pods: "${WORKER_PODS:=110}"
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
          kubeletExtraArgs:
            - name: node-labels
              value: node.kubernetes.io/instance-type=virtual
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata:
  name: "${CLUSTER_NAME}-workers"
spec:
  clusterName: "${CLUSTER_NAME}"
  selector:
    matchLabels:
      cluster.x-k8s.io/deployment-name: "${CLUSTER_NAME}-workers"
  checks:
    nodeStartupTimeoutSeconds: 600
    unhealthyNodeConditions:
      - type: Ready
        status: Unknown
        timeoutSeconds: ${UNHEALTHY_TIMEOUT_SECONDS:=300}
