{{- /* A generated value is read back from the cluster, so that an upgrade keeps it. */ -}}
{{- if and .Values.auth.existingSecret .Values.auth.keys }}
{{- fail "Set either auth.keys or auth.existingSecret, not both" }}
{{- end }}
{{- if not .Values.auth.existingSecret }}
{{- $name := include "clserve.keysSecret" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "clserve.labels" . | nindent 4 }}
data:
  {{- range $tenant, $key := .Values.auth.keys | default (dict "default" "") }}
  {{ $tenant | quote }}: {{ b64enc $key | default (get $kept $tenant) | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
{{- if not .Values.cluster.existingSecret }}
{{- $name := include "clserve.clusterSecret" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "clserve.labels" . | nindent 4 }}
data:
  secret: {{ $kept.secret | default (randAlphaNum 48 | b64enc) | quote }}
{{- end }}
