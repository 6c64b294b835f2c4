apiVersion: v1
kind: Namespace
metadata:
  name: capn-remote
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: capn-manager
  annotations:
    kubernetes.io/service-account.name: capn-manager-remote
