apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capn-system
# clusterctl adds these itself. They are here so that it also moves the objects of a plain kubectl install.
labels:
  - pairs:
      cluster.x-k8s.io/provider: infrastructure-nested
      clusterctl.cluster.x-k8s.io: ""
resources:
  - ../crd
  - ../rbac
  - ../confined
  - ../workloads
  - ../admission
  - ../manager
