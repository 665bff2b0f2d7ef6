{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "clserve.name" . }}
  labels: {{- include "clserve.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "clserve.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8080}]
      from:
        {{- /* The replicas, and the pod of helm test. */}}
        - podSelector:
            matchLabels: {{- omit (include "clserve.selector" . | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 14 }}
        {{- range .Values.networkPolicy.clients }}
        - {{ toJson . }}
        {{- end }}
    {{- /* A rule with an empty list would admit everyone. */}}
    {{- with .Values.networkPolicy.monitors }}
    - ports: [{port: 8081}]
      from: {{ toJson . }}
    {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 8080}]
      to:
        - podSelector:
            matchLabels: {{- include "clserve.selector" . | nindent 14 }}
    {{- range .Values.networkPolicy.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
