processor:
  ignoreTypes: ["List$"]
  ignoreFields: ["TypeMeta$"]
render:
  kubernetesVersion: "1.34"
  # The page has no section for an alias or for another project's type, so their links would lead nowhere.
  knownTypes:
    - {name: AnnotationKey, package: github.com/capn-provider/capn/api/v1alpha1, link: ../api/v1alpha1/nestedpolicy.go}
    - {name: ClassName, package: github.com/capn-provider/capn/api/v1alpha1, link: ../api/v1alpha1/nestedpolicy.go}
    - {name: ImageRepository, package: github.com/capn-provider/capn/api/v1alpha1, link: ../api/v1alpha1/nestedpolicy.go}
    - {name: APIEndpoint, package: sigs.k8s.io/cluster-api/api/core/v1beta2, link: "https://pkg.go.dev/sigs.k8s.io/cluster-api/api/core/v1beta2#APIEndpoint"}
    - {name: ObjectMeta, package: sigs.k8s.io/cluster-api/api/core/v1beta2, link: "https://pkg.go.dev/sigs.k8s.io/cluster-api/api/core/v1beta2#ObjectMeta"}
