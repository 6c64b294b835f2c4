apiVersion: v1
kind: Node
metadata: {name: worker, labels: {capn.cluster.x-k8s.io/virtual-worker: "true"}}
status: {addresses: [{type: InternalIP, address: 192.0.2.7}]}
---
apiVersion: v1
kind: Node
metadata: {name: control-plane, annotations: {capn.cluster.x-k8s.io/runs-daemons: "true"}}
status: {addresses: [{type: InternalIP, address: 192.0.2.8}]}
