{{- /* Replicas follow the mounted files, so a change here restarts no pod. */ -}}
{{- if and .Values.functions .Values.functionsVolume }}
{{- fail "Set either functions or functionsVolume, not both" }}
{{- end }}
{{- with .Values.functions }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "clserve.name" $ }}-functions
  labels: {{- include "clserve.labels" $ | nindent 4 }}
data:
  {{- range $name, $content := . }}
  {{- if kindIs "string" $content }}
  {{ ternary $name (printf "%s.yaml" $name) (contains "." $name) | quote }}: {{ toJson $content }}
  {{- else if $content }}
  {{ regexReplaceAll "(\\.json|\\.ya?ml)$" $name "" | printf "%s.json" | quote }}: {{ toPrettyJson $content | toJson }}
  {{- end }}
  {{- end }}
{{- end }}
