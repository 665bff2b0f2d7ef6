{{- $hasGpu := gt (int .Values.gpu.count) 0 -}}
apiVersion: apps/v1
kind: {{ include "clserve.kind" . }}
metadata:
  name: {{ include "clserve.name" . }}
  labels: {{- include "clserve.labels" . | nindent 4 }}
spec:
  {{- if eq .Values.autoscaling.mode "none" }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "clserve.selector" . | nindent 6 }}
  {{- if .Values.persistence.enabled }}
  serviceName: {{ include "clserve.name" . }}-peers
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size | quote }}
  {{- else }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- /* An extra pod would wait for ever when every GPU is taken. */}}
      maxSurge: {{ ternary 0 1 $hasGpu }}
      maxUnavailable: {{ toJson .Values.maxUnavailable }}
  {{- end }}
  template:
    metadata:
      labels: {{- merge (include "clserve.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "clserve.podBase" . | nindent 6 }}
      terminationGracePeriodSeconds: {{ add .Values.shutdown.leaveSeconds .Values.shutdown.drainSeconds 15 }}
      {{- range $field := list "runtimeClassName" "priorityClassName" "nodeSelector" "affinity" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- if or $hasGpu .Values.tolerations }}
      tolerations:
        {{- if $hasGpu }}
        - key: {{ .Values.gpu.resource }}
          operator: Exists
          effect: NoSchedule
        {{- end }}
        {{- range .Values.tolerations }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- $own := dict "matchLabels" (include "clserve.selector" $ | fromYaml) }}
        {{- range . }}
        - {{ set (deepCopy .) "labelSelector" (.labelSelector | default $own) | toJson }}
        {{- end }}
      {{- end }}
      containers:
        - name: clserve
          {{- include "clserve.containerBase" . | nindent 10 }}
          args: {{- include "clserve.arguments" . | nindent 12 }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: CLSERVE_CLUSTER_SECRET
              valueFrom:
                secretKeyRef:
                  name: {{ include "clserve.clusterSecret" . }}
                  key: secret
            {{- if not (and $hasGpu (hasPrefix "nvidia.com/" .Values.gpu.resource)) }}
            {{- /* The image says "all", which NVIDIA's runtime grants to a pod that asked for none. */}}
            - name: NVIDIA_VISIBLE_DEVICES
              value: void
            {{- end }}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
            - name: management
              containerPort: 8081
          resources:
            requests:
              cpu: {{ .Values.cpu | quote }}
              memory: {{ .Values.memory }}
            limits:
              memory: {{ .Values.memory }}
              {{- if $hasGpu }}
              {{ .Values.gpu.resource }}: {{ int .Values.gpu.count }}
              {{- end }}
          startupProbe:
            httpGet: {path: /actuator/health/liveness, port: management}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /actuator/health/liveness, port: management}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /actuator/health/readiness, port: management}
            periodSeconds: 3
            timeoutSeconds: 3
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: keys, mountPath: /etc/clserve/keys, readOnly: true}
            - {name: data, mountPath: /var/lib/clserve}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.functions }}
            - {name: functions, mountPath: /etc/clserve/functions, readOnly: true}
            {{- else if .Values.functionsVolume }}
            - {name: functions-volume, mountPath: /etc/clserve/functions, readOnly: false}
            {{- end }}
      volumes:
        {{- if .Values.functions }}
        - name: functions
          configMap:
            name: {{ include "clserve.name" . }}-functions
        {{- else if .Values.functionsVolume }}
        - {{ set (deepCopy .Values.functionsVolume) "name" "functions-volume" | toJson }}
        {{- end }}
        - name: keys
          secret:
            secretName: {{ include "clserve.keysSecret" . }}
        - name: tmp
          emptyDir: {}
        {{- if not .Values.persistence.enabled }}
        - name: data
          emptyDir: {}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "clserve.name" . }}
  labels: {{- include "clserve.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ toJson .Values.maxUnavailable }}
  {{- /* A pod whose GPU has failed must not hold up the node's repair. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "clserve.selector" . | nindent 6 }}
