apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  clusterNetwork:
    pods:
      cidrBlocks: ["${POD_CIDR:=192.168.0.0/16}"]
    services:
      cidrBlocks: ["${SERVICE_CIDR:=10.96.0.0/12}"]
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
  endpoint:
    type: ${ENDPOINT_TYPE:=LoadBalancer}
    # NodePort needs one: a name or an address of the super cluster's nodes.
    host: ${ENDPOINT_HOST:=null}
  workers:
    type: External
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
