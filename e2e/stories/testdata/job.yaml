apiVersion: v1
kind: Secret
metadata: {name: job}
stringData: {WORD: sesame}
---
apiVersion: batch/v1
kind: Job
metadata: {name: job}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      initContainers:
        - name: init
          image: BUSYBOX
          command: [sh, -c, 'echo "open $WORD" >/shared/text']
          envFrom: [{secretRef: {name: job}}]
          volumeMounts: [{name: shared, mountPath: /shared}]
        - name: sidecar
          image: BUSYBOX
          restartPolicy: Always
          command: [httpd, -f, -p, "8080", -h, /shared]
          startupProbe: {tcpSocket: {port: 8080}, periodSeconds: 1, failureThreshold: 60}
          volumeMounts: [{name: shared, mountPath: /shared}]
      containers: [{name: main, image: BUSYBOX, command: [wget, -qO-, "http://127.0.0.1:8080/text"]}]
      volumes: [{name: shared, emptyDir: {}}]
