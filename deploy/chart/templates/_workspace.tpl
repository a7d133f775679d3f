{{/* One entry of workspaces, laid over the defaults and checked, as JSON. */}}
{{- define "odysync.workspace" -}}
{{- $w := deepCopy .root.Values.defaults }}
{{- /* Not merge, which would pass over 0, false and []. */}}
{{- range $key, $value := .entry }}{{ $_ := set $w $key $value }}{{ end }}
{{- /* These add to the defaults, which may hold a --drop. */}}
{{- $_ := set $w "env" (mergeOverwrite (deepCopy .root.Values.defaults.env) (.entry.env | default dict)) }}
{{- $_ := set $w "extraArgs" (concat .root.Values.defaults.extraArgs (.entry.extraArgs | default list) | default list) }}
{{- range $key := list "secret" "stateClaim" "backupClaim" }}
{{- $_ := set $w $key (get $w $key | replace "{workspace}" $w.name) }}
{{- end }}
{{- $to := list }}
{{- range $w.to }}
{{- if regexMatch "://[^/@]*:[^/@]*@|[?&]password=" . }}
{{- fail (printf "workspace %s: a password in `to` would be readable in the CronJob: put it in the Secret as PGPASSWORD" $w.name) }}
{{- end }}
{{- $to = append $to (replace "{workspace}" $w.name .) }}
{{- end }}
{{- $fullname := printf "%s-%s" .root.Release.Name $w.name }}
{{- if gt (len $fullname) 45 }}
{{- fail (printf "%s is too long for a CronJob's name: the release and the workspace may have 44 characters between them" $fullname) }}
{{- end }}
{{- $_ := set $w "to" $to }}
{{- $_ := set $w "fullname" $fullname }}
{{- $_ := set $w "claim" ($w.stateClaim | default $fullname) }}
{{- toJson $w }}
{{- end }}

{{- define "odysync.selector" -}}
app.kubernetes.io/name: odysync
app.kubernetes.io/instance: {{ quote .root.Release.Name }}
odysync/workspace: {{ quote .w.name }}
{{- end }}

{{- define "odysync.labels" -}}
{{ include "odysync.selector" . }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "odysync.podLabels" -}}
{{ merge (include "odysync.selector" . | fromYaml) .w.podLabels | toYaml }}
{{- end }}
