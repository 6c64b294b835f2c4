{{- /*
The files in manifests/ are what kustomize builds. They are read as data, so no text in them or in a value is run as a template.
The CRDs are among them, because Helm never upgrades those in crds/.
*/}}
{{- range $path, $_ := .Files.Glob "manifests/*.yaml" }}
  {{- $object := $.Files.Get $path | fromYaml }}
  {{- range append ($object.subjects | default list) $object.metadata }}
    {{- if .namespace }}
      {{- $_ := set . "namespace" $.Release.Namespace }}
    {{- end }}
  {{- end }}
  {{- if eq $object.kind "Deployment" }}
    {{- include "capn.configureManager" (dict "deployment" $object "values" $.Values) }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}
