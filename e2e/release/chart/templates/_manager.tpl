{{- /* capn.configureManager writes .values into .deployment, and prints nothing. */}}
{{- define "capn.configureManager" }}
  {{- $pod := .deployment.spec.template.spec }}
  {{- $container := first $pod.containers }}
  {{- $repository := .values.image.repository }}
  {{- with .values.imageMirror }}
    {{- $repository = printf "%s/%s" . (base $repository) }}
  {{- end }}
  {{- $_ := set .deployment.spec "replicas" .values.replicas }}
  {{- $_ = set $pod "imagePullSecrets" (.values.imagePullSecrets | default list) }}
  {{- $_ = set $container "image" (printf "%s:%s" $repository .values.image.tag) }}
  {{- $_ = set $container "resources" (.values.resources | default dict) }}
  {{- $_ = set $container "args" (concat $container.args (.values.extraArgs | default list)) }}
  {{- $settings := dict "IMAGE_MIRROR" .values.imageMirror "MOVE_SOURCE_URL" .values.moveSourceURL }}
  {{- range $variable := $container.env }}
    {{- with get $settings $variable.name }}
      {{- $_ := set $variable "value" . }}
    {{- end }}
  {{- end }}
{{- end }}
