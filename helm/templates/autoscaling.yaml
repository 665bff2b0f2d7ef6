{{- define "clserve.scaling" -}}
scaleDown:
  stabilizationWindowSeconds: {{ int .scaleDownSeconds }}
  policies:
    - {type: Pods, value: 1, periodSeconds: 60}
{{- end -}}

{{- $name := include "clserve.name" . }}
{{- with .Values.autoscaling }}
{{- if gt (int .minReplicas) (int .maxReplicas) }}
{{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas" }}
{{- end }}
{{- if eq .mode "hpa" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels: {{- include "clserve.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: {{ include "clserve.kind" $ }}, name: {{ $name }}}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  behavior: {{- include "clserve.scaling" . | nindent 4 }}
  metrics:
    - type: Pods
      pods:
        metric:
          name: clserve_queue_depth
        target:
          type: AverageValue
          averageValue: {{ int .queueDepth | quote }}
{{- else if eq .mode "keda" }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}
  labels: {{- include "clserve.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: {{ include "clserve.kind" $ }}, name: {{ $name }}}
  minReplicaCount: {{ int .minReplicas }}
  maxReplicaCount: {{ int .maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: {{- include "clserve.scaling" . | nindent 8 }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling.prometheusUrl must name the Prometheus that KEDA asks" .prometheusUrl | quote }}
        query: sum(avg_over_time(clserve_queue_depth{namespace="{{ $.Release.Namespace }}", service="{{ $name }}-peers"}[1m]))
        threshold: {{ int .queueDepth | quote }}
        {{- /* No series means that nothing is scraped, and not that nothing waits. */}}
        ignoreNullValues: "false"
{{- end }}
{{- end }}
