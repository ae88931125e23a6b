{{- /* The CRD says which fields of an entry belong under spec.source. */ -}}
{{- $version := first (.Files.Get "crds/syncd.dev_syncs.yaml" | fromYaml).spec.versions }}
{{- $sourceFields := $version.schema.openAPIV3Schema.properties.spec.properties.source.properties }}

{{- range $entry := (include "syncd.syncs" . | fromJson).all }}
{{- $source := dict }}
{{- $spec := dict "source" $source }}
{{- range $field, $value := omit $entry "name" "labels" "annotations" "credentials" "existingSecret" }}
  {{- $_ := set (ternary $source $spec (hasKey $sourceFields $field)) $field $value }}
{{- end }}
{{- if eq $.Values.rbac.mode "readOnly" }}
  {{- $_ := set $spec "mode" "Observe" }}
{{- end }}
{{- if and $.Values.rbac.namespaces (not $spec.defaultNamespace) }}
  {{- $_ := set $spec "defaultNamespace" (first $.Values.rbac.namespaces) }}
{{- end }}
{{- with $entry.existingSecret }}
  {{- $_ := set $source "secretRef" (dict "name" .) }}
{{- end }}

{{- with $entry.credentials }}
{{- $suffix := printf "-git-%s" $entry.name }}
{{- $_ := set $source "secretRef" (dict "name" (print (include "syncd.name" $) $suffix)) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "syncd.metadata" (list $ $suffix) | nindent 2 }}
data:
  {{- range $key, $value := . }}
  {{ $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}

{{- $annotations := $entry.annotations | default dict }}
{{- /* Deleting this Sync would prune its objects, or hang on its finalizer once the agent is gone. */}}
{{- if dig "prune" "onDelete" false $spec }}
  {{- $_ := set $annotations "helm.sh/resource-policy" "keep" }}
{{- end }}
---
apiVersion: syncd.dev/v1alpha1
kind: Sync
metadata:
  name: {{ $entry.name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- merge (include "syncd.labels" $ | fromYaml) ($entry.labels | default dict) | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
