{{- if .Values.push.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "syncd.metadata" (list . "-push") | nindent 2 }}
  {{- with .Values.push.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.push.service.type }}
  selector:
    {{- include "syncd.selector" . | nindent 4 }}
  ports:
    - {name: push, port: {{ .Values.push.service.port }}, targetPort: push}
{{- with .Values.push.token }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "syncd.metadata" (list $ "-push") | nindent 2 }}
data:
  token: {{ b64enc . | quote }}
{{- end }}
{{- end }}
