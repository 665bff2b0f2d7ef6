{{/* The server's arguments: the chart's defaults, the user's settings over them, and the wiring. */}}
{{- define "clserve.arguments" -}}
{{- $mib := mul (regexFind "[0-9]+" .Values.memory) (ternary 1024 1 (hasSuffix "Gi" .Values.memory)) -}}
{{- $hasGpu := gt (int .Values.gpu.count) 0 -}}

{{- /* With the heap's quarter, these leave a quarter of the limit to the workers. */ -}}
{{- $settings := dict
  "clserve.device-type" (ternary "gpu" "cpu" $hasGpu)
  "clserve.limits.staging-memory" (printf "%dMB" (div (mul $mib (ternary 3 2 $hasGpu)) 8))
  "clserve.limits.host-copy-memory" (printf "%dMB" (div $mib 16))
  "clserve.limits.job-memory" (printf "%dMB" (div $mib 16)) -}}
{{- if not $hasGpu -}}
  {{- $_ := set $settings "clserve.limits.resident-size" (printf "%dMB" (div $mib 8)) -}}
{{- end -}}
{{- /* Between two pods, a replica has no address, but its jobs are not lost. */ -}}
{{- if .Values.persistence.enabled -}}
  {{- $_ := set $settings "clserve.cluster.rejoin-wait" "10m" -}}
{{- end -}}
{{- /* With a folder of keys, the server would hold half of each budget back for other tenants. */ -}}
{{- if not (or .Values.auth.existingSecret (gt (len .Values.auth.keys) 1) (hasKey .Values.settings "clserve.auth.issuer")) -}}
  {{- $_ := set $settings "clserve.limits.tenant-share" 1 -}}
{{- end -}}

{{- $wiring := dict
  "server.port" 8080
  "management.server.port" 8081
  "clserve.data-dir" "/var/lib/clserve"
  "clserve.auth.keys-dir" "/etc/clserve/keys"
  "clserve.cluster.self" "http://$(POD_IP):8080"
  "clserve.cluster.peers-dns" (printf "%s-peers.%s.svc" (include "clserve.name" .) .Release.Namespace)
  "clserve.cluster.leave-delay" (printf "%ds" (int .Values.shutdown.leaveSeconds))
  "clserve.shutdown-grace" (printf "%ds" (int .Values.shutdown.drainSeconds)) -}}
{{- if or .Values.functions .Values.functionsVolume -}}
  {{- $_ := set $wiring "clserve.functions-dir" "/etc/clserve/functions" -}}
{{- end -}}

{{- range $name, $value := .Values.settings -}}
  {{- if kindIs "map" $value -}}
    {{- fail (printf "settings.%s is nested. Write a setting's whole name as one key; with --set, escape its dots: --set 'settings.clserve\\.limits\\.jobs=10'" $name) -}}
  {{- else if or (hasKey $wiring $name) (regexMatch "^clserve\\.(auth\\.(call-)?keys|cluster\\.(secret|peers))" $name) -}}
    {{- fail (printf "settings cannot hold %s, which the chart sets. See auth, cluster and shutdown in values.yaml" $name) -}}
  {{- else if kindIs "slice" $value -}}
    {{- $_ := set $settings $name (join "," $value) -}}
  {{- else if kindIs "invalid" $value -}}
    {{- $_ := unset $settings $name -}}
  {{- else -}}
    {{- $_ := set $settings $name $value -}}
  {{- end -}}
{{- end -}}

{{- $arguments := list -}}
{{- range $name, $value := merge $wiring $settings -}}
  {{- /* As text, a million would be 1e+06. */ -}}
  {{- $arguments = append $arguments (printf "--%s=%s" $name (ternary $value (toJson $value) (kindIs "string" $value))) -}}
{{- end -}}
{{- toYaml $arguments -}}
{{- end -}}
