# A rule in the CRD could not let ClusterClass's dry runs through, since it sees neither the request nor annotations.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capn-immutable-machines
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [nestedmachinetemplates, nestedmachines]
  matchConditions:
    - name: not-a-topology-dry-run
      expression: "!(request.dryRun && 'topology.cluster.x-k8s.io/dry-run' in object.metadata.?annotations.orValue({}))"
  validations:
    - expression: "object.kind != 'NestedMachineTemplate' || dyn(object).spec.template.spec == dyn(oldObject).spec.template.spec"
      message: >-
        spec.template.spec is immutable, because a change would roll nothing out; create a new
        NestedMachineTemplate and name it in the KubeadmControlPlane or MachineDeployment
    - expression: >-
        object.kind != 'NestedMachine' || [object, oldObject].all(o, dyn(o).spec.all(field, field == 'providerID' ||
        field in dyn(object).spec && field in dyn(oldObject).spec && dyn(object).spec[field] == dyn(oldObject).spec[field]))
      message: >-
        spec is immutable, because the pods are rendered once; create a new NestedMachineTemplate and name it in the
        KubeadmControlPlane or MachineDeployment
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capn-immutable-machines
spec:
  policyName: capn-immutable-machines
  validationActions: [Deny]
