# clusterctl move creates every object in the target before it deletes any in the source, and retries a refused one for
# about 159 s. Refusing a tenant's gate Secret until the data has arrived makes it wait, or fail with the source whole.
# For a tenant whose pods stay in a remote super cluster, the gate opens once the target's manager has found it there.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capn-move-target
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: NestedCluster}
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: capn.cluster.x-k8s.io/move-gate, operator: Exists}]
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}
  variables:
    - name: ready
      expression: "dyn(params).?status.?conditions.orValue([]).filter(c, c.type == 'Ready')"
  validations:
    - expression: >-
        dyn(params).spec.?tenantID.orValue('') != object.metadata.labels['capn.cluster.x-k8s.io/move-gate'] ||
        dyn(params).?status.?initialization.?provisioned.orValue(false) ||
        variables.ready.exists(c, c.reason == 'Adopting')
      messageExpression: >-
        (has(dyn(params).spec.superCluster) ? 'the target cannot take over NestedCluster ' + string(params.metadata.name) + ': ' :
        'the data of NestedCluster ' + string(params.metadata.name) + ' has not arrived: ') +
        (size(variables.ready) > 0 ? string(variables.ready[0].message).replace('\n', ' ') : 'the manager of the target has not looked at it')
      message: the tenant's data has not arrived; see the Ready condition of its NestedCluster in the target
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capn-move-target
spec:
  policyName: capn-move-target
  validationActions: [Deny]
  # The policy is evaluated with each NestedCluster of the Secret's namespace.
  paramRef: {selector: {}, parameterNotFoundAction: Deny}
---
# The source has the last word, for a move that did not wait at the gate: clusterctl cannot delete a NestedCluster, and
# so cannot succeed, while the tenant's data is only here.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capn-move-source
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [UPDATE], resources: [nestedclusters]}
  matchConditions:
    - name: clusterctl-deletes-it
      expression: >-
        'clusterctl.cluster.x-k8s.io/delete-for-move' in object.metadata.?annotations.orValue({}) &&
        !('clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.?annotations.orValue({}))
  validations:
    - expression: >-
        has(dyn(oldObject).spec.superCluster) || !dyn(oldObject).?status.?initialization.?provisioned.orValue(false) ||
        dyn(oldObject).status.?conditions.orValue([]).exists(c, c.type == 'Movable' && c.reason == 'MovedAway')
      message: the tenant's data has not left this cluster, so keep this cluster; see the Ready condition of the NestedCluster in the target
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capn-move-source
spec:
  policyName: capn-move-source
  validationActions: [Deny]
---
# RBAC limits the token of a move to the pods that send the volumes. This limits what it runs in them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capn-move-commands
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CONNECT], resources: [pods/exec]}
  matchConditions:
    - name: the-target-of-a-move
      expression: "request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':capn.move-')"
  validations:
    - expression: "dyn(object).command in [['/capn', 'volume', 'send', '--final=false'], ['/capn', 'volume', 'send', '--final=true']]"
      message: the token of a move may only copy the tenant's volumes
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capn-move-commands
spec:
  policyName: capn-move-commands
  validationActions: [Deny]
