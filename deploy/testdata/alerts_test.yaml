rule_files: [../chart/alerts.yaml]
evaluation_interval: 5m

tests:
  - name: an export is overdue after 26 hours, however well calls are fetched
    interval: 5m
    input_series:
      - { series: 'odysync_last_run_timestamp_seconds{workspace="stale", command="export"}', values: 0+300x400 }
      - { series: 'odysync_last_success_timestamp_seconds{workspace="stale"}', values: 0x400 }
      - { series: 'odysync_last_run_timestamp_seconds{workspace="stale", command="fetch"}', values: 0+300x400 }
      - { series: 'odysync_last_run_timestamp_seconds{workspace="fresh", command="export"}', values: 0x287 86400x112 }
      - { series: 'odysync_last_success_timestamp_seconds{workspace="fresh"}', values: 0x287 86400x112 }
    alert_rule_test:
      - { alertname: OdysyncNoGoodExport, eval_time: 25h55m, exp_alerts: [] }
      - alertname: OdysyncNoGoodExport
        eval_time: 26h5m
        exp_alerts: &overdue
          - exp_labels: { workspace: stale, severity: critical }
            exp_annotations:
              summary: stale has had no good export in 26 hours
              description: Run odysync status to see how the last runs ended, and odysync doctor for the remedy.
      - { alertname: OdysyncNoMetrics, eval_time: 27h, exp_alerts: [] }

  - name: a workspace that has never exported is overdue
    interval: 5m
    input_series:
      - { series: 'odysync_last_run_timestamp_seconds{workspace="stale", command="fetch"}', values: 0+300x20 }
    alert_rule_test:
      - { alertname: OdysyncNoGoodExport, eval_time: 1h, exp_alerts: *overdue }

  - name: a hole is news for a day
    interval: 5m
    input_series:
      - { series: 'odysync_last_hole_timestamp_seconds{workspace="busy", stream="calls"}', values: 0x359 108000x340 }
    alert_rule_test:
      - { alertname: OdysyncNewHole, eval_time: 29h, exp_alerts: [] }
      - alertname: OdysyncNewHole
        eval_time: 30h5m
        exp_alerts:
          - exp_labels: { workspace: busy, stream: calls, severity: warning }
            exp_annotations:
              summary: busy has a new gap in its calls
              description: Ody lists only the newest 200 calls, and older ones were out of reach. Fetch calls more often.
      - { alertname: OdysyncNewHole, eval_time: 54h5m, exp_alerts: [] }

  - name: a refused key needs a person, and a run that will resume does not
    interval: 5m
    input_series:
      - { series: 'odysync_last_exit_code{workspace="a", command="export"}', values: 3x400 }
      - { series: 'odysync_last_run_timestamp_seconds{workspace="a", command="export"}', values: 0x400 }
      - { series: 'odysync_last_exit_code{workspace="a", command="fetch"}', values: 75x400 }
      - { series: 'odysync_last_run_timestamp_seconds{workspace="a", command="fetch"}', values: 0x400 }
    alert_rule_test:
      - alertname: OdysyncNeedsAPerson
        eval_time: 5m
        exp_alerts:
          - exp_labels: { workspace: a, command: export, severity: warning }
            exp_annotations:
              summary: "a: export exited 3"
              description: Running it again will not help. Run odysync status to see the cause.
      - { alertname: OdysyncNeedsAPerson, eval_time: 27h, exp_alerts: [] }

  - name: silence is an alarm
    alert_rule_test:
      - { alertname: OdysyncNoMetrics, eval_time: 25h, exp_alerts: [] }
      - alertname: OdysyncNoMetrics
        eval_time: 27h
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No odysync run has reported in 26 hours
              description: Check that the job is scheduled, and that its metrics file or Pushgateway is scraped.
