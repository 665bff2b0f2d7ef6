apiVersion: v1
kind: Service
metadata:
  name: {{ include "clserve.name" . }}
  labels: {{- include "clserve.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "clserve.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ int .Values.service.port }}
      targetPort: http
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "clserve.name" . }}-peers
  labels: {{- include "clserve.labels" . | nindent 4 }}
spec:
  clusterIP: None
  {{- /* A replica that is draining, or whose GPU is down, still holds jobs and has metrics. */}}
  publishNotReadyAddresses: true
  selector: {{- include "clserve.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
    - name: management
      port: 8081
      targetPort: management
