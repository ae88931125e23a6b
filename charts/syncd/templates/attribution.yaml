{{- if .Values.attribution.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "syncd.metadata" (list . "-attribution") | nindent 2 }}
spec:
  selector:
    {{- include "syncd.selector" . | nindent 4 }}
  ports:
    - {name: attribution, port: 443, targetPort: attribution}
{{- /* The agent fills these two. They are declared empty so that an upgrade leaves them alone and an uninstall removes them. */}}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "syncd.metadata" (list . "-attribution") | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "syncd.clusterName" . }}
  labels:
    {{- include "syncd.labels" . | nindent 4 }}
{{- end }}
