apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - manager.yaml
configMapGenerator:
  - name: capn-policy
    files: [policy.yaml]
    options:
      disableNameSuffixHash: true
