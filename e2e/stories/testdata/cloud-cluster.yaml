# The class leaves the NestedCluster's name to Cluster API, so it is not the Cluster's.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: cloud}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: NestedClusterTemplate, name: cloud}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: cloud}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: NestedMachineTemplate, name: cloud}
    healthCheck:
      checks:
        unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}]
  workers:
    machineDeployments:
      - class: cloud
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: cloud}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: CloudMachineTemplate, name: cloud}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: NestedClusterTemplate
metadata: {name: cloud}
spec:
  template:
    spec:
      endpoint: {type: LoadBalancer}
      workers:
        type: External
        external:
          infrastructureTemplateRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: CloudClusterTemplate, name: cloud}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: CloudClusterTemplate
metadata: {name: cloud}
spec: {template: {spec: {region: north}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: cloud}
spec: {template: {spec: {rollout: {before: {certificatesExpiryDays: 30}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: NestedMachineTemplate
metadata: {name: cloud}
spec: {template: {spec: {}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: CloudMachineTemplate
metadata: {name: cloud}
spec: {template: {spec: {size: small}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: cloud}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: [{name: provider-id, value: "cloud://INSTANCE"}]
          ignorePreflightErrors: [SystemVerification, Swap]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: hybrid}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.112.0.0/16]}
  topology:
    classRef: {name: cloud}
    version: v1.34.3
    controlPlane: {replicas: 1}
    workers:
      machineDeployments: [{class: cloud, name: workers, replicas: 2}]
