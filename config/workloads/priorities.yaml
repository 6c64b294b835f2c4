# A control plane ranks with the super cluster's ordinary pods, so that no tenant can preempt those or another control plane.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: capn-control-plane
value: 0
description: The control planes of tenants, and the agents of their virtual workers.
---
# The cluster autoscaler adds no node for a pod whose priority is below -10.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: capn-workload
value: -10
preemptionPolicy: Never
description: The pods that tenants run on virtual workers.
