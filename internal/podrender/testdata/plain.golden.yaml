apiPod:
  apiVersion: v1
  kind: Pod
  metadata:
    labels:
      capn.cluster.x-k8s.io/machine: demo-x7k2
      capn.cluster.x-k8s.io/pod: api
      capn.cluster.x-k8s.io/tenant: tenant01
    name: demo-x7k2-api
    namespace: capn-demo
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                capn.cluster.x-k8s.io/pod: api
                capn.cluster.x-k8s.io/tenant: tenant01
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                capn.cluster.x-k8s.io/pod: api
                capn.cluster.x-k8s.io/tenant: tenant01
            topologyKey: topology.kubernetes.io/zone
          weight: 50
    automountServiceAccountToken: false
    containers:
    - command:
      - etcd
      - --advertise-client-urls=https://demo-x7k2.capn-demo.svc:2379
      - --backend-batch-interval=500ms
      - --cert-file=/etc/kubernetes/pki/etcd/server.crt
      - --client-cert-auth=true
      - --data-dir=/var/lib/etcd
      - --feature-gates=InitialCorruptCheck=true
      - --initial-advertise-peer-urls=https://demo-x7k2.capn-demo.svc:2380
      - --initial-cluster=$(CAPN_ETCD_INITIAL_CLUSTER)
      - --initial-cluster-state=$(CAPN_ETCD_INITIAL_CLUSTER_STATE)
      - --key-file=/etc/kubernetes/pki/etcd/server.key
      - --listen-client-http-urls=https://127.0.0.1:2383
      - --listen-client-urls=https://0.0.0.0:2379
      - --listen-metrics-urls=http://0.0.0.0:2381
      - --listen-peer-urls=https://0.0.0.0:2380
      - --name=demo-x7k2
      - --peer-cert-file=/etc/kubernetes/pki/etcd/peer.crt
      - --peer-client-cert-auth=true
      - --peer-client-cert-file=/etc/kubernetes/pki/etcd/peer-client.crt
      - --peer-client-key-file=/etc/kubernetes/pki/etcd/peer-client.key
      - --peer-key-file=/etc/kubernetes/pki/etcd/peer.key
      - --peer-trusted-ca-file=/etc/kubernetes/pki/etcd/ca.crt
      - --snapshot-count=10000
      - --trusted-ca-file=/etc/kubernetes/pki/etcd/ca.crt
      - --watch-progress-notify-interval=60s
      env:
      - name: CAPN_ETCD_INITIAL_CLUSTER
        valueFrom:
          configMapKeyRef:
            key: etcd-initial-cluster
            name: demo-x7k2
      - name: CAPN_ETCD_INITIAL_CLUSTER_STATE
        valueFrom:
          configMapKeyRef:
            key: etcd-initial-cluster-state
            name: demo-x7k2
      - name: GOGC
        value: "100"
      image: registry.k8s.io/etcd:3.6.16-0
      imagePullPolicy: IfNotPresent
      lifecycle:
        preStop:
          sleep:
            seconds: 6
      livenessProbe:
        failureThreshold: 8
        httpGet:
          path: /livez
          port: 2381
          scheme: HTTP
        periodSeconds: 10
        timeoutSeconds: 15
      name: etcd
      ports:
      - containerPort: 2379
        name: etcd-client
        protocol: TCP
      - containerPort: 2380
        name: etcd-peer
        protocol: TCP
      - containerPort: 2381
        name: etcd-metrics-1
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /readyz
          port: 2381
          scheme: HTTP
        periodSeconds: 2
        timeoutSeconds: 15
      resources:
        requests:
          cpu: 15m
          memory: 64Mi
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop:
          - ALL
        readOnlyRootFilesystem: true
      startupProbe:
        failureThreshold: 240
        httpGet:
          path: /livez
          port: 2381
          scheme: HTTP
        periodSeconds: 1
        timeoutSeconds: 15
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
      - mountPath: /var/lib/etcd
        name: etcd-data
      - mountPath: /etc/kubernetes/pki
        name: etcd-certs
        readOnly: true
    - command:
      - kube-apiserver
      - --advertise-address=$(CAPN_POD_IP)
      - --allow-privileged=true
      - --authorization-mode=Node,RBAC
      - --client-ca-file=/etc/kubernetes/pki/ca.crt
      - --enable-admission-plugins=NodeRestriction
      - --enable-bootstrap-token-auth=true
      - --etcd-cafile=/etc/kubernetes/pki/etcd/ca.crt
      - --etcd-certfile=/etc/kubernetes/pki/apiserver-etcd-client.crt
      - --etcd-keyfile=/etc/kubernetes/pki/apiserver-etcd-client.key
      - --etcd-servers=https://127.0.0.1:2379
      - --kubelet-client-certificate=/etc/kubernetes/pki/apiserver-kubelet-client.crt
      - --kubelet-client-key=/etc/kubernetes/pki/apiserver-kubelet-client.key
      - --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
      - --proxy-client-cert-file=/etc/kubernetes/pki/front-proxy-client.crt
      - --proxy-client-key-file=/etc/kubernetes/pki/front-proxy-client.key
      - --requestheader-allowed-names=front-proxy-client
      - --requestheader-client-ca-file=/etc/kubernetes/pki/front-proxy-ca.crt
      - --requestheader-extra-headers-prefix=X-Remote-Extra-
      - --requestheader-group-headers=X-Remote-Group
      - --requestheader-username-headers=X-Remote-User
      - --secure-port=6443
      - --service-account-issuer=https://kubernetes.default.svc.cluster.local
      - --service-account-jwks-uri=https://kubernetes.default.svc.cluster.local/openid/v1/jwks
      - --service-account-key-file=/etc/kubernetes/pki/sa.pub
      - --service-account-signing-key-file=/etc/kubernetes/pki/sa.key
      - --service-cluster-ip-range=10.96.0.0/12
      - --shutdown-delay-duration=2s
      - --shutdown-send-retry-after=true
      - --shutdown-watch-termination-grace-period=1s
      - --tls-cert-file=/etc/kubernetes/pki/apiserver.crt
      - --tls-private-key-file=/etc/kubernetes/pki/apiserver.key
      env:
      - name: CAPN_POD_IP
        valueFrom:
          fieldRef:
            apiVersion: v1
            fieldPath: status.podIP
      - name: CAPN_ETCD_MEMBER_IS_PROMOTED
        valueFrom:
          configMapKeyRef:
            key: etcd-member-is-promoted
            name: demo-x7k2
      - name: GOGC
        value: "65"
      image: registry.k8s.io/kube-apiserver:v1.34.3
      imagePullPolicy: IfNotPresent
      livenessProbe:
        failureThreshold: 8
        httpGet:
          path: /livez
          port: 6443
          scheme: HTTPS
        periodSeconds: 10
        timeoutSeconds: 15
      name: kube-apiserver
      ports:
      - containerPort: 6443
        name: apiserver
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /readyz
          port: 6443
          scheme: HTTPS
        periodSeconds: 5
        timeoutSeconds: 15
      resources:
        requests:
          cpu: 35m
          memory: 256Mi
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          add:
          - NET_BIND_SERVICE
          drop:
          - ALL
        readOnlyRootFilesystem: true
      startupProbe:
        failureThreshold: 240
        httpGet:
          path: /readyz
          port: 6443
          scheme: HTTPS
        periodSeconds: 1
        timeoutSeconds: 15
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
      - mountPath: /etc/kubernetes/pki
        name: kube-apiserver-certs
        readOnly: true
    enableServiceLinks: false
    hostname: demo-x7k2
    securityContext:
      fsGroup: 65532
      fsGroupChangePolicy: OnRootMismatch
      runAsGroup: 65532
      runAsNonRoot: true
      runAsUser: 65532
      seccompProfile:
        type: RuntimeDefault
    terminationGracePeriodSeconds: 30
    volumes:
    - name: etcd-data
      persistentVolumeClaim:
        claimName: demo-x7k2
    - name: etcd-certs
      secret:
        defaultMode: 288
        items:
        - key: pki.etcd.ca.crt
          path: etcd/ca.crt
        - key: pki.etcd.healthcheck-client.crt
          path: etcd/healthcheck-client.crt
        - key: pki.etcd.healthcheck-client.key
          path: etcd/healthcheck-client.key
        - key: pki.etcd.peer-client.crt
          path: etcd/peer-client.crt
        - key: pki.etcd.peer-client.key
          path: etcd/peer-client.key
        - key: pki.etcd.peer.crt
          path: etcd/peer.crt
        - key: pki.etcd.peer.key
          path: etcd/peer.key
        - key: pki.etcd.server.crt
          path: etcd/server.crt
        - key: pki.etcd.server.key
          path: etcd/server.key
        secretName: demo-x7k2
    - name: kube-apiserver-certs
      secret:
        defaultMode: 288
        items:
        - key: pki.apiserver-etcd-client.crt
          path: apiserver-etcd-client.crt
        - key: pki.apiserver-etcd-client.key
          path: apiserver-etcd-client.key
        - key: pki.apiserver-kubelet-client.crt
          path: apiserver-kubelet-client.crt
        - key: pki.apiserver-kubelet-client.key
          path: apiserver-kubelet-client.key
        - key: pki.apiserver.crt
          path: apiserver.crt
        - key: pki.apiserver.key
          path: apiserver.key
        - key: pki.ca.crt
          path: ca.crt
        - key: pki.etcd.ca.crt
          path: etcd/ca.crt
        - key: pki.front-proxy-ca.crt
          path: front-proxy-ca.crt
        - key: pki.front-proxy-client.crt
          path: front-proxy-client.crt
        - key: pki.front-proxy-client.key
          path: front-proxy-client.key
        - key: pki.sa.key
          path: sa.key
        - key: pki.sa.pub
          path: sa.pub
        secretName: demo-x7k2
  status: {}
certificates:
  algorithm: RSA-2048
  leaves:
  - ca: ca
    commonName: kube-apiserver
    name: apiserver
    sans:
    - demo-x7k2
    - demo-x7k2.capn-demo.svc
    - localhost
    - 127.0.0.1
    - ::1
    - kubernetes
    - kubernetes.default
    - kubernetes.default.svc
    - kubernetes.default.svc.cluster.local
    - 10.96.0.1
    - apiserver.capn-demo.svc
    server: true
  - ca: ca
    client: true
    commonName: kube-apiserver-kubelet-client
    name: apiserver-kubelet-client
    organization:
    - kubeadm:cluster-admins
  - ca: front-proxy-ca
    client: true
    commonName: front-proxy-client
    name: front-proxy-client
  - ca: ca
    client: true
    commonName: system:kube-controller-manager
    name: controller-manager-client
  - ca: ca
    commonName: kube-controller-manager
    name: controller-manager-server
    sans:
    - demo-x7k2
    - demo-x7k2.capn-demo.svc
    - localhost
    - 127.0.0.1
    - ::1
    server: true
  - ca: ca
    client: true
    commonName: system:kube-scheduler
    name: scheduler-client
  - ca: ca
    commonName: kube-scheduler
    name: scheduler-server
    sans:
    - demo-x7k2
    - demo-x7k2.capn-demo.svc
    - localhost
    - 127.0.0.1
    - ::1
    server: true
  - ca: ca
    client: true
    commonName: system:node:demo-x7k2
    name: kubelet-client
    organization:
    - system:nodes
  - ca: ca
    commonName: demo-x7k2
    name: kubelet-server
    sans:
    - demo-x7k2
    - demo-x7k2.capn-demo.svc
    server: true
  - ca: etcd/ca
    client: true
    commonName: demo-x7k2
    name: etcd/server
    sans:
    - demo-x7k2
    - demo-x7k2.capn-demo.svc
    - localhost
    - 127.0.0.1
    - ::1
    server: true
  - ca: etcd/ca
    client: true
    commonName: demo-x7k2
    name: etcd/peer
    sans:
    - demo-x7k2
    - demo-x7k2.capn-demo.svc
    - localhost
    - 127.0.0.1
    - ::1
    server: true
  - ca: etcd/ca
    client: true
    commonName: demo-x7k2
    name: etcd/peer-client
  - ca: etcd/ca
    client: true
    commonName: kube-etcd-healthcheck-client
    name: etcd/healthcheck-client
  - ca: etcd/ca
    client: true
    commonName: kube-apiserver-etcd-client
    name: apiserver-etcd-client
clusterConfiguration: |
  apiServer: {}
  apiVersion: kubeadm.k8s.io/v1beta4
  caCertificateValidityPeriod: 87600h0m0s
  certificateValidityPeriod: 8760h0m0s
  certificatesDir: /etc/kubernetes/pki
  clusterName: demo
  controlPlaneEndpoint: apiserver.capn-demo.svc:6443
  controllerManager: {}
  dns: {}
  encryptionAlgorithm: RSA-2048
  etcd:
    local:
      dataDir: /var/lib/etcd
  imageRepository: registry.k8s.io
  kind: ClusterConfiguration
  kubernetesVersion: v1.34.3
  networking:
    dnsDomain: cluster.local
    serviceSubnet: 10.96.0.0/12
  proxy: {}
  scheduler: {}
controllersPod:
  apiVersion: v1
  kind: Pod
  metadata:
    labels:
      capn.cluster.x-k8s.io/machine: demo-x7k2
      capn.cluster.x-k8s.io/pod: controllers
      capn.cluster.x-k8s.io/tenant: tenant01
    name: demo-x7k2-controllers
    namespace: capn-demo
  spec:
    affinity:
      podAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                capn.cluster.x-k8s.io/machine: demo-x7k2
                capn.cluster.x-k8s.io/pod: api
            topologyKey: kubernetes.io/hostname
          weight: 100
    automountServiceAccountToken: false
    containers:
    - command:
      - kube-controller-manager
      - --authentication-kubeconfig=/etc/kubernetes/controller-manager.conf
      - --authorization-kubeconfig=/etc/kubernetes/controller-manager.conf
      - --bind-address=0.0.0.0
      - --client-ca-file=/etc/kubernetes/pki/ca.crt
      - --cluster-name=demo
      - --cluster-signing-cert-file=/etc/kubernetes/pki/ca.crt
      - --cluster-signing-key-file=/etc/kubernetes/pki/ca.key
      - --controllers=*,bootstrapsigner,tokencleaner
      - --kubeconfig=/etc/kubernetes/controller-manager.conf
      - --leader-elect=true
      - --leader-elect-lease-duration=30s
      - --leader-elect-renew-deadline=25s
      - --leader-elect-retry-period=5s
      - --requestheader-client-ca-file=/etc/kubernetes/pki/front-proxy-ca.crt
      - --root-ca-file=/etc/kubernetes/pki/ca.crt
      - --service-account-private-key-file=/etc/kubernetes/pki/sa.key
      - --tls-cert-file=/etc/kubernetes/pki/controller-manager-server.crt
      - --tls-private-key-file=/etc/kubernetes/pki/controller-manager-server.key
      - --use-service-account-credentials=true
      env:
      - name: GOGC
        value: "20"
      - name: GOMAXPROCS
        value: "1"
      image: registry.k8s.io/kube-controller-manager:v1.34.3
      imagePullPolicy: IfNotPresent
      livenessProbe:
        failureThreshold: 8
        httpGet:
          path: /healthz
          port: 10257
          scheme: HTTPS
        periodSeconds: 10
        timeoutSeconds: 15
      name: kube-controller-manager
      ports:
      - containerPort: 10257
        name: controller-mgr
        protocol: TCP
      resources:
        requests:
          cpu: 10m
          memory: 64Mi
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop:
          - ALL
        readOnlyRootFilesystem: true
      startupProbe:
        failureThreshold: 240
        httpGet:
          path: /healthz
          port: 10257
          scheme: HTTPS
        periodSeconds: 1
        timeoutSeconds: 15
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
      - mountPath: /etc/kubernetes/pki
        name: kube-controller-manager-certs
        readOnly: true
      - mountPath: /etc/kubernetes/controller-manager.conf
        name: kube-controller-manager-files
        readOnly: true
        subPath: controller-manager.conf
    - command:
      - kube-scheduler
      - --authentication-kubeconfig=/etc/kubernetes/scheduler.conf
      - --authorization-kubeconfig=/etc/kubernetes/scheduler.conf
      - --bind-address=0.0.0.0
      - --kubeconfig=/etc/kubernetes/scheduler.conf
      - --leader-elect=true
      - --leader-elect-lease-duration=30s
      - --leader-elect-renew-deadline=25s
      - --leader-elect-retry-period=5s
      - --tls-cert-file=/etc/kubernetes/pki/scheduler-server.crt
      - --tls-private-key-file=/etc/kubernetes/pki/scheduler-server.key
      env:
      - name: GOGC
        value: "20"
      - name: GOMAXPROCS
        value: "1"
      image: registry.k8s.io/kube-scheduler:v1.34.3
      imagePullPolicy: IfNotPresent
      livenessProbe:
        failureThreshold: 8
        httpGet:
          path: /livez
          port: 10259
          scheme: HTTPS
        periodSeconds: 10
        timeoutSeconds: 15
      name: kube-scheduler
      ports:
      - containerPort: 10259
        name: scheduler
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /readyz
          port: 10259
          scheme: HTTPS
        periodSeconds: 3
        timeoutSeconds: 15
      resources:
        requests:
          cpu: 5m
          memory: 32Mi
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop:
          - ALL
        readOnlyRootFilesystem: true
      startupProbe:
        failureThreshold: 240
        httpGet:
          path: /livez
          port: 10259
          scheme: HTTPS
        periodSeconds: 1
        timeoutSeconds: 15
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
      - mountPath: /etc/kubernetes/pki
        name: kube-scheduler-certs
        readOnly: true
      - mountPath: /etc/kubernetes/scheduler.conf
        name: kube-scheduler-files
        readOnly: true
        subPath: scheduler.conf
    - args:
      - vn-agent
      env:
      - name: GOGC
        value: "20"
      - name: GOMAXPROCS
        value: "1"
      image: example.com/capn:v1
      imagePullPolicy: IfNotPresent
      livenessProbe:
        failureThreshold: 8
        httpGet:
          path: /healthz
          port: 10250
          scheme: HTTPS
        periodSeconds: 10
        timeoutSeconds: 15
      name: vn-agent
      ports:
      - containerPort: 10250
        name: kubelet
        protocol: TCP
      resources:
        requests:
          cpu: 5m
          memory: 32Mi
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop:
          - ALL
        readOnlyRootFilesystem: true
      startupProbe:
        failureThreshold: 240
        httpGet:
          path: /healthz
          port: 10250
          scheme: HTTPS
        periodSeconds: 1
        timeoutSeconds: 15
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
      - mountPath: /etc/capn/config
        name: vn-agent-config
        readOnly: true
      - mountPath: /etc/capn/pki
        name: vn-agent-certs
        readOnly: true
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: vn-agent-token
        readOnly: true
    enableServiceLinks: false
    hostname: demo-x7k2
    securityContext:
      fsGroup: 65532
      fsGroupChangePolicy: OnRootMismatch
      runAsGroup: 65532
      runAsNonRoot: true
      runAsUser: 65532
      seccompProfile:
        type: RuntimeDefault
    serviceAccountName: demo-x7k2
    volumes:
    - name: kube-controller-manager-certs
      secret:
        defaultMode: 288
        items:
        - key: pki.ca.crt
          path: ca.crt
        - key: pki.ca.key
          path: ca.key
        - key: pki.controller-manager-client.crt
          path: controller-manager-client.crt
        - key: pki.controller-manager-client.key
          path: controller-manager-client.key
        - key: pki.controller-manager-server.crt
          path: controller-manager-server.crt
        - key: pki.controller-manager-server.key
          path: controller-manager-server.key
        - key: pki.front-proxy-ca.crt
          path: front-proxy-ca.crt
        - key: pki.sa.key
          path: sa.key
        secretName: demo-x7k2
    - name: kube-controller-manager-files
      secret:
        defaultMode: 288
        items:
        - key: controller-manager.conf
          path: controller-manager.conf
        secretName: demo-x7k2
    - name: kube-scheduler-certs
      secret:
        defaultMode: 288
        items:
        - key: pki.ca.crt
          path: ca.crt
        - key: pki.scheduler-client.crt
          path: scheduler-client.crt
        - key: pki.scheduler-client.key
          path: scheduler-client.key
        - key: pki.scheduler-server.crt
          path: scheduler-server.crt
        - key: pki.scheduler-server.key
          path: scheduler-server.key
        secretName: demo-x7k2
    - name: kube-scheduler-files
      secret:
        defaultMode: 288
        items:
        - key: scheduler.conf
          path: scheduler.conf
        secretName: demo-x7k2
    - configMap:
        items:
        - key: agent.json
          path: agent.json
        - key: tenant-access
          path: tenant-access
        name: demo-x7k2
      name: vn-agent-config
    - name: vn-agent-certs
      secret:
        defaultMode: 288
        items:
        - key: pki.ca.crt
          path: ca.crt
        - key: pki.kubelet-client.crt
          path: kubelet-client.crt
        - key: pki.kubelet-client.key
          path: kubelet-client.key
        - key: pki.kubelet-server.crt
          path: kubelet-server.crt
        - key: pki.kubelet-server.key
          path: kubelet-server.key
        secretName: demo-x7k2
    - name: vn-agent-token
      projected:
        sources:
        - serviceAccountToken:
            expirationSeconds: 3600
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status: {}
node:
  addressType: InternalIP
  name: demo-x7k2
  providerID: nested://tenant01/demo-x7k2
  taints:
  - effect: NoSchedule
    key: node-role.kubernetes.io/control-plane
  version: v1.34.3
ownClientCAs: true
secretKeys:
- controller-manager.conf
- pki.ca.crt
- pki.ca.key
- pki.etcd.ca.crt
- pki.etcd.ca.key
- pki.front-proxy-ca.crt
- pki.front-proxy-ca.key
- pki.sa.key
- pki.sa.pub
- scheduler.conf
service:
  apiVersion: v1
  kind: Service
  metadata:
    labels:
      capn.cluster.x-k8s.io/machine: demo-x7k2
      capn.cluster.x-k8s.io/tenant: tenant01
    name: demo-x7k2
    namespace: capn-demo
  spec:
    ipFamilyPolicy: PreferDualStack
    ports:
    - name: etcd-client
      port: 2379
      protocol: TCP
      targetPort: etcd-client
    - name: etcd-peer
      port: 2380
      protocol: TCP
      targetPort: etcd-peer
    - name: apiserver
      port: 6443
      protocol: TCP
      targetPort: apiserver
    - name: kubelet
      port: 10250
      protocol: TCP
      targetPort: kubelet
    publishNotReadyAddresses: true
    selector:
      capn.cluster.x-k8s.io/machine: demo-x7k2
    type: ClusterIP
  status:
    loadBalancer: {}
volume:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    labels:
      capn.cluster.x-k8s.io/machine: demo-x7k2
      capn.cluster.x-k8s.io/tenant: tenant01
    name: demo-x7k2
    namespace: capn-demo
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 8Gi
  status: {}
