apiVersion: infrastructure.cluster.x-k8s.io/v1
kind: SandboxMachine
metadata: {name: worker}
spec: {providerID: "sandbox://worker"}
status: {initialization: {provisioned: true}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: worker}
spec:
  joinConfiguration:
    nodeRegistration:
      kubeletExtraArgs: [{name: provider-id, value: "sandbox://worker"}]
      ignorePreflightErrors: [SystemVerification, Swap]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: worker}
spec:
  clusterName: real
  version: v1.33.4
  bootstrap:
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: worker}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SandboxMachine, name: worker}
