# The manager's ClusterRole has to cover namespaces that do not exist yet. This policy takes back all the others.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capn-confine-manager
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["", networking.k8s.io, policy, rbac.authorization.k8s.io]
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
      expression: "request.userInfo.username.matches('^system:serviceaccount:[^:]+:capn-manager$')"
  variables:
    - name: namespaces
      expression: "request.resource.resource == 'namespaces' ? [dyn(object), dyn(oldObject)].filter(n, n != null) : [dyn(namespaceObject)]"
    # Adoption gives a retained tenant's CAs back to Cluster API.
    - name: restoresKey
      expression: "request.resource.resource == 'secrets' && request.operation == 'CREATE' && dyn(object).type == 'cluster.x-k8s.io/secret'"
  validations:
    - expression: "variables.restoresKey || variables.namespaces.all(n, 'capn.cluster.x-k8s.io/tenant' in n.metadata.?labels.orValue({}))"
      message: the capn manager may write only to host namespaces
      reason: Forbidden
    - expression: >-
        request.resource.resource != 'namespaces' || object == null ||
        dyn(object).metadata.?labels[?'pod-security.kubernetes.io/enforce'].orValue('') == 'restricted'
      message: a host namespace must enforce Pod Security restricted
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capn-confine-manager
spec:
  policyName: capn-confine-manager
  validationActions: [Deny]
