# The manager's account, and what it may do in a cluster that runs tenants' pods.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
  - role.yaml
  - policy.yaml
