apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pages
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports: [{port: 8080}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {app: web}
spec:
  nodeSelector: {topology.kubernetes.io/zone: zone-2}
  terminationGracePeriodSeconds: 1
  containers:
    - name: web
      image: capn.local/web:tagged
      command: [httpd, -f, -p, "8080", -h, /pages]
      securityContext: {runAsUser: 65532, readOnlyRootFilesystem: true}
      volumeMounts: [{name: pages, mountPath: /pages}]
  volumes:
    - name: pages
      persistentVolumeClaim: {claimName: pages}
---
apiVersion: v1
kind: Pod
metadata:
  name: visitor
spec:
  nodeSelector: {topology.kubernetes.io/zone: zone-1}
  terminationGracePeriodSeconds: 1
  containers:
    - name: visitor
      image: capn.local/busybox:sandbox
      command: [sleep, "3600"]
