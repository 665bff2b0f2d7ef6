apiVersion: v1
kind: Pod
metadata:
  name: {{ include "clserve.name" . }}-test
  labels: {{- set (include "clserve.labels" . | fromYaml) "app.kubernetes.io/component" "test" | toYaml | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "clserve.podBase" . | nindent 2 }}
  restartPolicy: Never
  {{- /* It takes no GPU, but a cluster may have no other nodes. */}}
  tolerations: {{ append .Values.tolerations (dict "key" .Values.gpu.resource "operator" "Exists" "effect" "NoSchedule") | toJson }}
  containers:
    - name: test
      {{- include "clserve.containerBase" . | nindent 6 }}
      command:
        - sh
        - -c
        - |
          key=$(cat "$(ls -d /etc/clserve/keys/* | head -n 1)" | tr -d '\r' | grep -m 1 .)
          answer=$(curl -sS --max-time 240 -H "Authorization: Bearer $key" \
            http://{{ include "clserve.name" . }}:{{ int .Values.service.port }}/v1/executions \
            -d '{{ include "clserve.request" . }}')
          echo "$answer"
          echo "$answer" | grep -qF '"data":[2,4,6]'
      env:
        - name: NVIDIA_VISIBLE_DEVICES
          value: void
      resources:
        requests: {cpu: 10m, memory: 64Mi}
        limits: {memory: 64Mi}
      volumeMounts:
        - {name: keys, mountPath: /etc/clserve/keys, readOnly: true}
  volumes:
    - name: keys
      secret:
        secretName: {{ include "clserve.keysSecret" . }}
