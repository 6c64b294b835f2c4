# For a super cluster that another cluster manages.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account
  - ../workloads
