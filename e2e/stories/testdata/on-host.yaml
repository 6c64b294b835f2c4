# An in-cluster client that needs no pod network. Its probe asks the API through the Service named kubernetes.
apiVersion: v1
kind: Pod
metadata: {name: on-host}
spec:
  hostNetwork: true
  tolerations: [{operator: Exists}]
  containers:
    - name: kubectl
      image: capn.local/kubectl:sandbox
      args: [proxy, --port=8001]
      readinessProbe: {httpGet: {host: 127.0.0.1, port: 8001, path: /api}, periodSeconds: 1, timeoutSeconds: 5}
