# scripts/release builds the image. Push it to your registry and name it here.
image:
  repository: localhost/odysync
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each entry gets a CronJob and a volume, and may replace any key of `defaults`; env and extraArgs add to theirs.
# Renaming an entry gives it a new, empty volume.
workspaces:
  - name: example

# In secret, to and stateClaim, {workspace} stands for the entry's name.
defaults:
  # An existing Secret that holds ODY_API_KEY. Its other keys become variables too:
  # PGPASSWORD, AWS_ACCESS_KEY_ID, ODYSYNC_PING_URL and so on.
  secret: odysync-{workspace}

  # Destinations, such as parquet:s3://bucket/ody/{workspace} or postgres://odysync@db/{workspace}.
  # /data is the workspace's volume.
  to: ["jsonl:/data/export"]
  keep: 7 # runs to keep in each file or S3 destination; 0 keeps all
  search: []
  media: true # save pictures, voicemails and recordings; see storageSize
  extraArgs: [] # for the export and doctor, such as --require-complete
  env: {} # for every job, such as ODYSYNC_RESERVE: "25"
  pushgateway: "" # such as http://pushgateway.monitoring:9091

  # Each workspace starts at its own fixed minute within spreadMinutes of startHour.
  # Where clocks change, avoid the hours from 0 to 3: one of them is skipped each spring.
  timeZone: Etc/UTC
  startHour: 4
  spreadMinutes: 120
  schedule: "" # a cron expression, instead of startHour and spreadMinutes
  suspend: false

  fetchMinutes: 240 # --max-duration
  publishMinutes: 60 # how long after that a Pod is stopped
  retries: 6 # after exit 1 or 75; each resumes where the last stopped

  # Ody lists only the newest 200 calls. With more than that in a day, read them every few minutes: a divisor of 60.
  callsEveryMinutes: 0

  # An existing claim that gets <workspace>.db once a day, and the new media files in <workspace>.db.media.
  # With several workspaces it must be ReadWriteMany.
  backupClaim: ""

  # The state needs a block device or a local disk: SQLite is not safe on NFS or SMB.
  storageClass: "" # the cluster's default
  # Two million records, with seven runs of JSONL, take about 6 GB. Pictures, voicemails and recordings come on top:
  # once beside the state, and once more for each file destination under /data. When the volume runs low, downloads stop
  # and records are still exported.
  storageSize: 10Gi
  stateClaim: "" # an existing claim, instead of a new one

  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }
  serviceAccountName: ""
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# alerts.yaml as a PrometheusRule, for the Prometheus operator. It needs pushgateway above.
prometheusRule:
  enabled: false
  labels: {}
