apiVersion: v1
kind: Namespace
metadata:
  name: capn-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# The manager ranks above the tenants, because it is what brings their pods back.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: capn-manager
value: 1000000
description: The manager of Cluster API Provider Nested.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: capn-manager
spec:
  # The manager is what recreates a tenant's lost pods, so a standby is kept.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: capn-manager}
  template:
    metadata:
      labels: {app.kubernetes.io/name: capn-manager}
    spec:
      serviceAccountName: capn-manager
      priorityClassName: capn-manager
      # The manager passes these on to its tenants.
      imagePullSecrets: []
      terminationGracePeriodSeconds: 10
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: capn-manager}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      # The image names its user, so a platform that assigns user IDs can give it another.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: manager
          image: capn.local/capn:v0.1.0
          args:
            - manager
            - --leader-elect
            - --policy-file=/etc/capn/policy.yaml
            - --image-mirror=$(IMAGE_MIRROR)
            - --move-source-url=$(MOVE_SOURCE_URL)
          env:
            # Most of its heap is the cache, which Go would let the garbage match in size.
            - {name: GOGC, value: "25"}
            - {name: IMAGE_MIRROR, value: ""}
            - {name: MOVE_SOURCE_URL, value: ""}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          ports:
            - {name: healthz, containerPort: 9440}
            - {name: metrics, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: healthz}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: healthz}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: policy, mountPath: /etc/capn, readOnly: true}
      volumes:
        - name: policy
          # The policy of the first release, which the manager carries over into a NestedPolicy once.
          configMap: {name: capn-policy, optional: true}
