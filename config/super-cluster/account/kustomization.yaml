# The suffix lets the super cluster have a provider of its own as well.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capn-remote
nameSuffix: -remote
resources:
  - ../../confined
  - token.yaml
