apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: "${CLUSTER_NAME}"
spec:
  topology:
    classRef:
      name: nested
    version: ${KUBERNETES_VERSION}
    controlPlane:
      replicas: ${CONTROL_PLANE_MACHINE_COUNT:=1}
    workers:
      machineDeployments:
        - class: virtual
          name: workers
          replicas: ${WORKER_MACHINE_COUNT}
    variables:
      # A Cluster that is created with a count of 0 can never have workers, unless you add "type: Virtual" here.
      - name: workers
        value:
          initialCount: ${WORKER_MACHINE_COUNT}
      - name: deletionPolicy
        value: ${DELETION_POLICY:=Delete}
      - name: storage
        value:
          size: ${ETCD_VOLUME_SIZE:=8Gi}
