{{/* The stem of the objects' names. It leaves room for the longest suffix. */}}
{{- define "syncd.name" -}}
{{- ternary .Release.Name (printf "%s-syncd" .Release.Name) (contains "syncd" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{/* The stem outside the release's namespace, where releases of one name would collide. */}}
{{- define "syncd.clusterName" -}}
{{ include "syncd.name" . }}-{{ .Release.Namespace }}
{{- end }}

{{- define "syncd.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (include "syncd.name" .) }}
{{- end }}

{{/* The agent knows its own objects by the name label, and never prunes them. */}}
{{- define "syncd.identity" -}}
app.kubernetes.io/name: syncd
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "syncd.labels" -}}
{{ include "syncd.identity" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "syncd.selector" -}}
{{ include "syncd.identity" . }}
app.kubernetes.io/component: agent
{{- end }}

{{/* The metadata of an object in the release's namespace. Takes (list $ SUFFIX). */}}
{{- define "syncd.metadata" -}}
{{- $root := first . -}}
name: {{ include "syncd.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "syncd.labels" $root | nindent 2 }}
{{- end }}

{{/* What the agent's pod and the CRD hook's pod share. */}}
{{- define "syncd.pod" -}}
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "syncd.container" -}}
{{- $image := .Values.image -}}
{{- $repository := required "set image.repository and image.tag; build an image with `make push IMAGE=NAME:TAG`" $image.repository -}}
image: "{{ $repository }}{{ if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}"
imagePullPolicy: {{ $image.pullPolicy }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
resources:
  {{- toYaml (.Values.resources | default dict) | nindent 2 }}
{{- end }}

{{/* The memory limit in MiB, or 0 when there is none. */}}
{{- define "syncd.memoryMiB" -}}
{{- $limit := dig "limits" "memory" 0 (.Values.resources | default dict) | toString -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind "[A-Za-z]*$" $limit -}}
{{- if not (hasKey $units $unit) }}{{ fail (printf "resources.limits.memory: %s is no size; write it like 512Mi or 2Gi" $limit) }}{{ end -}}
{{- div (mulf (trimSuffix $unit $limit) (get $units $unit) | int64) 1048576 -}}
{{- end }}

{{/* repo and syncs as one list, under the key "all". */}}
{{- define "syncd.syncs" -}}
{{- $all := .Values.syncs -}}
{{- with .Values.repo }}{{ $all = prepend $all (merge (deepCopy .) (dict "name" $.Release.Name)) }}{{ end -}}
{{- dict "all" $all | toJson -}}
{{- end }}
