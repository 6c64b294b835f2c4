# What a strict platform does to the namespaces with the label strict. The story fills in URL and BUNDLE.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: user-range}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {strict: "true"}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: "object.spec.securityContext.?runAsUser.orValue(0) / 10000 == 100068"
      message: runAsUser must be in the range 1000680000/10000
    - expression: "object.spec.securityContext.?fsGroup.orValue(1000680000) == 1000680000"
      message: fsGroup must be 1000680000
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: user-range}
spec: {policyName: user-range, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: strict}
webhooks:
  - name: strict.example.com
    clientConfig: {url: "URL", caBundle: BUNDLE}
    namespaceSelector: {matchLabels: {strict: "true"}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods, services]}]
    sideEffects: None
    admissionReviewVersions: [v1]
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandboxed}
handler: runc
