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
    variables:
      - name: deletionPolicy
        value: ${DELETION_POLICY:=Delete}
      - name: storage
        value:
          size: ${ETCD_VOLUME_SIZE:=8Gi}
