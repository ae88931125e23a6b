{{- /*
Helm never upgrades crds/, and an older CRD would refuse or drop a Sync's newer fields. So a hook upgrades the CRDs
first, but only when one is older than the chart's, or is missing at an upgrade.
*/ -}}
{{- $outdated := false }}
{{- if and .Values.crds.upgrade (ne .Values.rbac.mode "namespaced") }}
  {{- range $path, $_ := .Files.Glob "crds/*.yaml" }}
    {{- $crd := $.Files.Get $path | fromYaml }}
    {{- $installed := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
    {{- $have := dig "metadata" "annotations" "syncd.dev/schema-revision" "0" $installed | atoi }}
    {{- $want := get $crd.metadata.annotations "syncd.dev/schema-revision" | atoi }}
    {{- if and (or $installed $.Release.IsUpgrade) (lt $have $want) }}{{ $outdated = true }}{{ end }}
  {{- end }}
{{- end }}

{{- if $outdated }}
{{- $name := printf "%s-crds" (include "syncd.name" .) }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $first := merge (dict "helm.sh/hook-weight" "-1") $hook }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "syncd.metadata" (list . "-crds") | nindent 2 }}
  annotations:
    {{- toYaml $first | nindent 4 }}
{{ include "syncd.role" (dict "root" . "name" (printf "%s-crds" (include "syncd.clusterName" .)) "annotations" $first
  "rules" (include "syncd.rules.crds" .) "subjects" (list (dict "kind" "ServiceAccount" "name" $name "namespace" .Release.Namespace))) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "syncd.metadata" (list . "-crds") | nindent 2 }}
  annotations:
    {{- toYaml $hook | nindent 4 }}
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        {{- merge (include "syncd.identity" . | fromYaml) (dict "app.kubernetes.io/component" "crds") .Values.podLabels | toYaml | nindent 8 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      {{- include "syncd.pod" . | nindent 6 }}
      containers:
        - name: install-crds
          args: [install-crds]
          {{- include "syncd.container" . | nindent 10 }}
{{- end }}
