# Example rules for Prometheus. For its operator, put them under the spec of a PrometheusRule.
groups:
  - name: capn
    rules:
      - alert: TenantUnavailable
        expr: capn_tenant_available == 0 and on (cluster_namespace, cluster) capn_tenant_provisioning_seconds unless on (cluster_namespace, cluster) capn_tenant_hibernated == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "The control plane of {{ $labels.cluster_namespace }}/{{ $labels.cluster }} is not available."
          runbook: docs/monitoring.md#tenantunavailable
      - alert: TenantNotProvisioned
        expr: capn_tenant_hibernated == 0 unless on (cluster_namespace, cluster) capn_tenant_provisioning_seconds
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster_namespace }}/{{ $labels.cluster }} has not come up."
          runbook: docs/monitoring.md#tenantnotprovisioned
      - alert: MachineNotReady
        expr: capn_machine_ready == 0 unless on (cluster_namespace, cluster) capn_tenant_hibernated == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Machine {{ $labels.machine }} of {{ $labels.cluster_namespace }}/{{ $labels.cluster }} is not ready."
          runbook: docs/monitoring.md#machinenotready
      - alert: EtcdNearQuota
        expr: capn_etcd_size_bytes / capn_etcd_quota_bytes > 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The etcd of {{ $labels.cluster_namespace }}/{{ $labels.cluster }} is past 80% of its quota."
          runbook: docs/monitoring.md#etcdnearquota
      - alert: EtcdQuotaFull
        expr: capn_etcd_quota_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The etcd of {{ $labels.cluster_namespace }}/{{ $labels.cluster }} refuses writes."
          runbook: docs/monitoring.md#etcdquotafull
      - alert: BackupFailing
        expr: capn_backups_failing > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A backup of {{ $labels.cluster_namespace }}/{{ $labels.cluster }} keeps failing, or does not get its turn."
          runbook: docs/monitoring.md#backupfailing
      - alert: BackupTooOld
        expr: time() - capn_backup_last_success_timestamp_seconds > 26 * 3600 and capn_backup_schedules > 0 unless on (cluster_namespace, cluster) capn_tenant_hibernated == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster_namespace }}/{{ $labels.cluster }} has no backup from the last day."
          runbook: docs/monitoring.md#backuptooold
      - alert: CertificateExpiring
        expr: capn_certificate_expiry_timestamp_seconds - time() < 14 * 86400 unless on (cluster_namespace, cluster) capn_tenant_hibernated == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A certificate of {{ $labels.cluster_namespace }}/{{ $labels.cluster }} expires within two weeks."
          runbook: docs/monitoring.md#certificateexpiring
      - alert: ManagerDown
        expr: absent(leader_election_master_status{name="capn-manager"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No capn manager leads, so lost pods are not made again."
          runbook: docs/monitoring.md#managerdown
