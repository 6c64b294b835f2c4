apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      cluster.x-k8s.io/v1beta2: v1alpha1
resources:
  - bases/infrastructure.cluster.x-k8s.io_nestedclusters.yaml
  - bases/infrastructure.cluster.x-k8s.io_nestedclustertemplates.yaml
  - bases/infrastructure.cluster.x-k8s.io_nestedmachines.yaml
  - bases/infrastructure.cluster.x-k8s.io_nestedmachinetemplates.yaml
  - bases/infrastructure.cluster.x-k8s.io_nestedbackups.yaml
  - bases/infrastructure.cluster.x-k8s.io_nestedbackupschedules.yaml
  - bases/infrastructure.cluster.x-k8s.io_nestedrestores.yaml
  - bases/infrastructure.cluster.x-k8s.io_nestedpolicies.yaml
  - bases/infrastructure.cluster.x-k8s.io_nestedsuperclusters.yaml
