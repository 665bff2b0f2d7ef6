{{/* Short enough for the suffixes that a StatefulSet's labels and the other objects add. */}}
{{- define "clserve.name" -}}
{{- ternary .Release.Name (printf "%s-clserve" .Release.Name) (contains "clserve" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "clserve.kind" -}}
{{- ternary "StatefulSet" "Deployment" .Values.persistence.enabled -}}
{{- end -}}

{{- define "clserve.selector" -}}
app.kubernetes.io/name: clserve
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: server
{{- end -}}

{{- define "clserve.labels" -}}
{{ include "clserve.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "clserve.keysSecret" -}}
{{- .Values.auth.existingSecret | default (printf "%s-keys" (include "clserve.name" .)) -}}
{{- end -}}

{{- define "clserve.clusterSecret" -}}
{{- .Values.cluster.existingSecret | default (printf "%s-cluster" (include "clserve.name" .)) -}}
{{- end -}}

{{/* What the server's pods and the test's share, for the "restricted" Pod Security level. */}}
{{- define "clserve.podBase" -}}
automountServiceAccountToken: false
{{- /* A Service named clserve would set CLSERVE_PORT and the like, which Spring reads as settings. */}}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  {{- with .Values.supplementalGroups }}
  supplementalGroups: {{ toJson . }}
  {{- end }}
  seccompProfile:
    type: RuntimeDefault
{{- end -}}

{{- define "clserve.containerBase" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end -}}

{{- define "clserve.request" -}}
{"source": "kernel void twice(global int* v) { v[get_global_id(0)] *= 2; }", "global": 3, "args": {"v": [1, 2, 3]}}
{{- end -}}
