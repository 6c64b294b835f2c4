clusterConfiguration:
  encryptionAlgorithm: ECDSA-P256
  apiServer:
    certSANs: [API.example.com, 0.0.0.0, "2001:DB8::1", localhost]
    extraArgs:
    - {name: audit-policy-file, value: /etc/kubernetes/audit/policy.yaml}
    - {name: audit-log-path, value: /var/log/kubernetes/audit.log}
    - {name: encryption-provider-config, value: /etc/kubernetes/pki/encryption.yaml}
    - {name: service-account-issuer, value: "https://new.example.com"}
    - {name: service-account-issuer, value: "https://kubernetes.default.svc.cluster.local"}
    extraVolumes:
    - {name: policy, hostPath: /opt/audit, mountPath: /etc/kubernetes/audit, readOnly: true}
    - {name: logs, hostPath: /var/log/kubernetes, mountPath: /var/log/kubernetes, pathType: DirectoryOrCreate}
  etcd:
    local:
      dataDir: /var/lib/etcddisk/etcd
      extraArgs: [{name: auto-tls, value: "false"}]
initConfiguration:
  localAPIEndpoint: {bindPort: 8443}
  patches: {directory: /etc/kubernetes/patches}
  nodeRegistration:
    name: "{{ local_hostname }}"
    kubeletExtraArgs: [{name: node-labels, value: "tier=gold"}]
preKubeadmCommands: [swapoff -a]
files:
- path: /opt/audit/policy.yaml
  content: "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: Metadata}]}"
- path: /etc/kubernetes/pki/encryption.yaml
  content: "{kind: EncryptionConfiguration, resources: [{resources: [secrets], providers: [{identity: {}}]}]}"
- path: /etc/kubernetes/patches/kube-scheduler.yaml
  content: "spec: {containers: [{name: kube-scheduler, env: [{name: GOMAXPROCS, value: '2'}], resources: {limits: {memory: 128Mi}}}]}"
