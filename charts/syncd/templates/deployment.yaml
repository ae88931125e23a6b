{{- $envNames := list }}
{{- range .Values.extraEnv }}{{ $envNames = append $envNames .name }}{{ end }}

{{- range $shard := until (int .Values.shards) }}
{{- with $ }}
{{- /* Shard 0 keeps the plain name, so that it is updated in place when the count changes. */}}
{{- $suffix := ternary "" (printf "-shard-%d" $shard) (eq $shard 0) }}
{{- $selector := set (include "syncd.selector" . | fromYaml) "syncd.dev/shard" (toString $shard) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "syncd.metadata" (list . $suffix) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict) $selector .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "syncd.serviceAccountName" . }}
      {{- include "syncd.pod" . | nindent 6 }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- toYaml $selector | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: syncd
          {{- include "syncd.container" . | nindent 10 }}
          args:
            - run
            - --shards={{ .Values.shards }}
            - --shard={{ $shard }}
            {{- include "syncd.args" . | trim | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- $memory := include "syncd.memoryMiB" . | int64 }}
            {{- if and $memory (not (has "GOMEMLIMIT" $envNames)) }}
            - name: GOMEMLIMIT
              value: {{ div $memory 2 }}MiB
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            {{- if .Values.push.enabled }}
            - {name: push, containerPort: 9292}
            {{- end }}
            {{- if .Values.attribution.enabled }}
            - {name: attribution, containerPort: 9443}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 180
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.push.enabled }}
            - {name: push-token, mountPath: /etc/syncd/push, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: cache
          emptyDir: { {{- with .Values.cache.sizeLimit }}sizeLimit: {{ quote . }}{{ end -}} }
        - name: tmp
          emptyDir: {}
        {{- if .Values.push.enabled }}
        - name: push-token
          secret:
            secretName: {{ .Values.push.existingSecret | default (printf "%s-push" (include "syncd.name" .)) | quote }}
            items: [{key: token, path: token}]
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "syncd.metadata" (list . $suffix) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}
