# The manager trusts a status: it says, for example, that a machine has passed the policy already. A team's Role that
# names every resource of the API group includes the status, so only a right in all namespaces counts.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capn-status
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources:
          - nestedbackups/status
          - nestedbackupschedules/status
          - nestedclusters/status
          - nestedmachines/status
          - nestedmachinetemplates/status
          - nestedrestores/status
  validations:
    - expression: >-
        ['patch', 'update'].exists(verb,
        authorizer.group(request.resource.group).resource(request.resource.resource).subresource('status').check(verb).allowed())
      reason: Forbidden
      message: status is the manager's to write; change the spec, or use an account that may write this status in all namespaces
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capn-status
spec:
  policyName: capn-status
  validationActions: [Deny]
