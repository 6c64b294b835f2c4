# The manager's ClusterRole has to cover namespaces that do not exist yet. This policy takes back all the others.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capn-confine-manager
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["", apps, cilium.io, coordination.k8s.io, discovery.k8s.io, gateway.networking.k8s.io, networking.k8s.io, policy, rbac.authorization.k8s.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE, CONNECT]
        resources: ["*/*"]
    excludeResourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: ["*"]
        resources: [events]
  matchConditions:
    # By name alone, because clusterctl can install the provider in any namespace.
    - name: the-manager
      expression: "request.userInfo.username.matches('^system:serviceaccount:[^:]+:capn-manager(-remote)?$')"
  variables:
    - name: namespaces
      expression: "request.resource.resource == 'namespaces' ? [dyn(object), dyn(oldObject)].filter(n, n != null) : [dyn(namespaceObject)]"
    # Adoption gives a retained tenant's CAs back to Cluster API, and a move needs its own Secrets, and labels on others.
    - name: besideCluster
      expression: >-
        request.resource.resource == 'secrets' && !request.userInfo.username.endsWith('-remote') && object != null && (
        dyn(object).type == 'capn.cluster.x-k8s.io/carrier' ||
        (oldObject == null ? dyn(object).type == 'cluster.x-k8s.io/secret' :
        dyn(object).?data.orValue({}) == dyn(oldObject).?data.orValue({}) &&
        dyn(object).metadata.?annotations.orValue({}) == dyn(oldObject).metadata.?annotations.orValue({}) &&
        dyn(object).metadata.?ownerReferences.orValue([]) == dyn(oldObject).metadata.?ownerReferences.orValue([])))
    - name: ownState
      expression: >-
        (request.resource.resource + '/' + request.name) in ['leases/capn-manager', 'configmaps/capn-policy-carried-over', 'secrets/capn-signing-key'] &&
        request.userInfo.username == 'system:serviceaccount:' + request.namespace + ':capn-manager'
  validations:
    - expression: >-
        variables.besideCluster || variables.ownState ||
        variables.namespaces.all(n, 'capn.cluster.x-k8s.io/tenant' in n.metadata.?labels.orValue({}))
      message: the capn manager may write only to host namespaces
      reason: Forbidden
    - expression: >-
        request.resource.resource != 'namespaces' || object == null ||
        dyn(object).metadata.?labels[?'pod-security.kubernetes.io/enforce'].orValue('') in (
        variables.namespaces.all(n, 'capn.cluster.x-k8s.io/workloads' in n.metadata.?labels.orValue({})) ? ['baseline', 'restricted'] : ['restricted'])
      message: a host namespace must enforce Pod Security restricted, and a workload namespace at least baseline
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capn-confine-manager
spec:
  policyName: capn-confine-manager
  validationActions: [Deny]
