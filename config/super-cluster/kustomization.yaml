# For a super cluster that another cluster manages. The suffix lets it have a provider of its own as well.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capn-remote
nameSuffix: -remote
resources:
  - ../confined
  - token.yaml
