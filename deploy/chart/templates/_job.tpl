{{- define "odysync.cronJob" -}}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ .w.fullname }}-{{ .task }}
  labels: {{- include "odysync.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .schedule }}
  timeZone: {{ quote .w.timeZone }}
  suspend: {{ .w.suspend }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    metadata:
      labels: {{- include "odysync.selector" . | nindent 8 }}
    spec:
      activeDeadlineSeconds: {{ mul .jobLimit 60 }}
      backoffLimit: {{ int .w.retries }}
      podFailurePolicy:
        rules:
          # First, because running again would hide an exit 4 that met an eviction.
          - action: FailJob
            onExitCodes: { containerName: odysync, operator: In, values: [2, 3, 4] }
          - action: Ignore
            onPodConditions: [{ type: DisruptionTarget, status: "True" }]
      template:
        metadata:
          labels: {{- include "odysync.podLabels" . | nindent 12 }}
          {{- with .w.podAnnotations }}
          annotations: {{- toYaml . | nindent 12 }}
          {{- end }}
        spec: {{- include "odysync.pod" . | nindent 10 }}
{{- end }}

{{- define "odysync.pod" -}}
{{- $image := .root.Values.image -}}
restartPolicy: Never
activeDeadlineSeconds: {{ mul .podLimit 60 }}
automountServiceAccountToken: false
enableServiceLinks: false # a Service named odysync would set ODYSYNC_* variables
{{- with .w.serviceAccountName }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- with $image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with .w.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .w.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
# A workspace's Pods share one volume, which only one node can attach at a time.
affinity:
  podAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels: {{- include "odysync.selector" . | nindent 12 }}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch # or every mount would open the state to the group
  seccompProfile: { type: RuntimeDefault }
containers:
  - name: odysync
    image: "{{ $image.repository }}:{{ $image.tag | default .root.Chart.AppVersion }}"
    imagePullPolicy: {{ $image.pullPolicy }}
    {{- /* Kubernetes expands $(NAME) in arguments and variables; $$ keeps a dollar sign as it is. */}}
    args:
      {{- range .args }}
      - {{ replace "$" "$$" . | toJson }}
      {{- end }}
    {{- if ne .task "bind" }}
    env:
      - name: ODY_API_KEY
        valueFrom:
          secretKeyRef: { name: {{ quote .w.secret }}, key: ODY_API_KEY }
      {{- range $name, $value := merge (dict "ODYSYNC_STATE" "/data/odysync.db") .w.env }}
      - name: {{ quote $name }}
        value: {{ replace "$" "$$" $value | toJson }}
      {{- end }}
    envFrom:
      - secretRef: { name: {{ quote .w.secret }} }
    {{- end }}
    resources: {{- toYaml .w.resources | nindent 6 }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: { drop: [ALL] }
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
      - { name: state, mountPath: /data }
      - { name: tmp, mountPath: /tmp }
      {{- if eq .task "backup" }}
      - { name: backup, mountPath: /backup }
      {{- end }}
volumes:
  - name: state
    persistentVolumeClaim: { claimName: {{ quote .w.claim }} }
  - name: tmp
    emptyDir: {}
  {{- if eq .task "backup" }}
  - name: backup
    persistentVolumeClaim: { claimName: {{ quote .w.backupClaim }} }
  {{- end }}
{{- end }}
