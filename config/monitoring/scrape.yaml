# Example jobs for Prometheus. The first needs the ClusterRole capn-system-metrics-reader, and the second the policy's metricsFrom.
scrape_configs:
  - job_name: capn-manager
    scheme: https
    authorization: {credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token}
    # The manager signs its own certificate.
    tls_config: {insecure_skip_verify: true}
    kubernetes_sd_configs: [{role: pod, namespaces: {names: [capn-system]}}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics, action: keep}
  # Repeat this for etcd, kube-controller-manager and kube-scheduler.
  - job_name: capn-kube-apiserver
    metrics_path: /metrics/kube-apiserver
    kubernetes_sd_configs: [{role: pod, selectors: [{role: pod, label: capn.cluster.x-k8s.io/pod=controllers}]}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics, action: keep}
      - {source_labels: [__meta_kubernetes_namespace], target_label: host_namespace}
      - {source_labels: [__meta_kubernetes_pod_label_capn_cluster_x_k8s_io_machine], target_label: machine}
