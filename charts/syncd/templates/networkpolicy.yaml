{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "syncd.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "syncd.identity" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: 8080}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- if .Values.push.enabled }}
    - ports: [{port: 9292}]
      {{- with .Values.networkPolicy.pushFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
    {{- if .Values.attribution.enabled }}
    {{- /* No selector names the API server, so the agent itself checks who calls. */}}
    - ports: [{port: 9443}]
    {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    {{- toYaml . | nindent 4 }}
    {{- if $.Values.attribution.enabled }}
    - ports: [{port: 9443}]
      to: [{podSelector: {matchLabels: {{ include "syncd.selector" $ | fromYaml | toJson }}}}]
    {{- end }}
  {{- end }}
{{- end }}
