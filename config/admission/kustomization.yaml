apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - decodable-kubeadm.yaml
  - immutable-machines.yaml
  - move.yaml
  - status.yaml
