{{- $owners := dict }}
{{- range .Values.workspaces }}
{{- $w := include "odysync.workspace" (dict "root" $ "entry" .) | fromJson }}
{{- $job := dict "root" $ "w" $w }}
{{- if has $w.name (values $owners) }}
{{- fail (printf "workspace %s is listed twice: give each its own name" $w.name) }}
{{- else if hasKey $owners $w.claim }}
{{- fail (printf "workspaces %s and %s would share the volume %s: give each its own stateClaim" (get $owners $w.claim) $w.name $w.claim) }}
{{- end }}
{{- $_ := set $owners $w.claim $w.name }}

{{- /* The hash keeps a workspace's minute the same when others come and go. */}}
{{- $hash := regexReplaceAll "[a-f]" (sha256sum $w.name) "" | trunc 9 | atoi }}
{{- $start := add (mul $w.startHour 60) (mod $hash $w.spreadMinutes) }}

{{- /* Limits, in minutes. An export is over before the next night's. */}}
{{- $podLimit := add $w.fetchMinutes $w.publishMinutes }}
{{- $jobLimit := min (mul 23 60) (mul (add1 $w.retries) (add $podLimit 6)) }}

{{- $monitoring := list "--summary-file=/dev/termination-log" }}
{{- with $w.pushgateway }}
{{- $monitoring = concat $monitoring (list (print "--pushgateway=" .) (printf "--metrics-name=%s/%s" $.Release.Namespace $w.fullname)) }}
{{- end }}
{{- $what := list }}
{{- range $w.to }}{{ $what = append $what (print "--to=" .) }}{{ end }}
{{- range $w.search }}{{ $what = append $what (print "--search=" .) }}{{ end }}
{{- if not $w.media }}{{ $what = append $what (print "--streams=contacts,conversations,calls,threads" (ternary "" ",messages" (empty $w.search))) }}{{ end }}
{{- /* The export waits its turn behind a calls fetch, which takes seconds. */}}
{{- $fetch := printf "%dm" (int $w.fetchMinutes) }}
{{- $export := concat (list "export") $what (list (print "--max-duration=" $fetch) (print "--lock-wait=" $fetch)) }}
{{- with int $w.keep }}{{ $export = append $export (printf "--keep=%d" .) }}{{ end }}

{{- if not $w.stateClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $w.claim }}
  labels: {{- include "odysync.labels" $job | nindent 4 }}
  annotations:
    # The state is the only place that holds calls which Ody no longer lists.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with $w.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ $w.storageSize }}
---
{{- /*
Most storage classes make a volume only when a Pod needs it, and helm --wait waits for the volume. This Job is that Pod.
A Job cannot be edited, so its name follows its contents.
*/}}
{{- $template := dict
  "metadata" (dict "labels" (include "odysync.podLabels" $job | fromYaml) "annotations" $w.podAnnotations)
  "spec" (include "odysync.pod" (merge (dict "task" "bind" "args" (list "version") "podLimit" 30) $job) | fromYaml) }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $w.fullname }}-bind-{{ toJson $template | sha256sum | trunc 8 }}
  labels: {{- include "odysync.labels" $job | nindent 4 }}
spec:
  template: {{- toYaml $template | nindent 4 }}
{{- end }}
---
{{ include "odysync.cronJob" (merge (dict
  "task" "export"
  "schedule" ($w.schedule | default (printf "%d %d * * *" (mod $start 60) (mod (div $start 60) 24)))
  "args" (concat $export $monitoring $w.extraArgs)
  "podLimit" $podLimit
  "jobLimit" $jobLimit) $job) }}

{{- with int $w.callsEveryMinutes }}
---
{{- /* While an export holds the state it reads calls itself, so this job waits for it rather than fail. */}}
{{ include "odysync.cronJob" (merge (dict
  "task" "calls"
  "schedule" (printf "%d-59/%d * * * *" (mod $hash .) .)
  "args" (concat (list "fetch" (ternary "--streams=calls,media" "--streams=calls" $w.media) "--retries=3" (printf "--lock-wait=%dm" $jobLimit)) $monitoring)
  "podLimit" (add $jobLimit 10)
  "jobLimit" (add $jobLimit 10)) $job) }}
{{- end }}

{{- if $w.backupClaim }}
---
{{ include "odysync.cronJob" (merge (dict
  "task" "backup"
  "schedule" (printf "%d %d * * *" (mod $start 60) (mod (add (div $start 60) 6) 24))
  "args" (concat (list "backup" (printf "/backup/%s.db" $w.name)) $monitoring)
  "podLimit" 60
  "jobLimit" $jobLimit) $job) }}
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $w.fullname }}-doctor
  labels: {{- include "odysync.podLabels" $job | nindent 4 }}
  annotations: {{- merge (dict "helm.sh/hook" "test") $w.podAnnotations | toYaml | nindent 4 }}
spec: {{- include "odysync.pod" (merge (dict "task" "doctor" "args" (concat (list "doctor") $what $w.extraArgs) "podLimit" 5) $job) | nindent 2 }}
{{- end }}
