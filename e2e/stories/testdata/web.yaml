apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {greeting: GREETING}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
        - name: web
          image: BUSYBOX
          command: [httpd, -f, -vv, -p, "8080", -h, /www]
          readinessProbe: {httpGet: {path: /greeting, port: 8080}, periodSeconds: 1}
          volumeMounts: [{name: www, mountPath: /www}]
      volumes: [{name: www, configMap: {name: web}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {name: client, annotations: {kubectl.kubernetes.io/default-container: client}}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: client
      image: BUSYBOX
      command: [sh, -c, 'echo "I am $WHO"; while sleep 1; do echo tick; done']
      env:
        - {name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        - {name: WHO, value: $(NAMESPACE)/$(NAME)}
      volumeMounts: [{name: token, mountPath: /token}]
  volumes:
    - name: token
      projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 600}}]}
