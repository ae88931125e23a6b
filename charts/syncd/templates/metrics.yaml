apiVersion: v1
kind: Service
metadata:
  {{- include "syncd.metadata" (list . "-metrics") | nindent 2 }}
    app.kubernetes.io/component: metrics
spec:
  selector:
    {{- include "syncd.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- $metadata := include "syncd.metadata" (list . "") | fromYaml }}
  {{- merge $metadata (pick .Values.metrics.serviceMonitor "labels") | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "syncd.identity" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: metrics, interval: {{ .Values.metrics.serviceMonitor.interval }}}
{{- end }}
