{{- if .Values.rbac.create }}
{{- $mode := .Values.rbac.mode }}
{{- $agent := dict "root" . "subjects" (list (dict "kind" "ServiceAccount" "name" (include "syncd.serviceAccountName" .) "namespace" .Release.Namespace)) }}
{{- $managed := merge (dict "name" (include "syncd.clusterName" .) "rules" (include (print "syncd.rules." $mode) .)) $agent }}

{{- range .Values.rbac.namespaces }}
{{ include "syncd.role" (merge (dict "namespace" .) $managed) }}
{{- else }}
{{ include "syncd.role" $managed }}
{{- end }}

{{- if ne $mode "full" }}
{{ include "syncd.role" (merge (dict "name" (include "syncd.name" .) "namespace" .Release.Namespace "rules" (include "syncd.rules.own" .)) $agent) }}
{{- end }}

{{- if .Values.rbac.reader.create }}
{{- $reader := dict "root" . "name" (printf "%s-reader" (include "syncd.clusterName" .)) "rules" (include "syncd.rules.reader" .) "subjects" .Values.rbac.reader.subjects }}
{{- if eq $mode "namespaced" }}{{ $_ := set $reader "namespace" .Release.Namespace }}{{ end }}
{{ include "syncd.role" $reader }}
{{- end }}
{{- end }}
