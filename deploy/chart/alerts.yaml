groups:
  - name: odysync
    rules:
      # Any workspace that reports at all is expected to export, so a calls-only fetch cannot hide a missing one.
      - alert: OdysyncNoGoodExport
        expr: |
          max without (command) (odysync_last_run_timestamp_seconds)
            unless (time() - odysync_last_success_timestamp_seconds <= 26 * 3600)
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.workspace }} has had no good export in 26 hours"
          description: Run odysync status to see how the last runs ended, and odysync doctor for the remedy.

      - alert: OdysyncNewHole
        expr: time() - odysync_last_hole_timestamp_seconds < 24 * 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.workspace }} has a new gap in its {{ $labels.stream }}"
          description: Ody lists only the newest 200 calls, and older ones were out of reach. Fetch calls more often.

      - alert: OdysyncNeedsAPerson
        expr: |
          (odysync_last_exit_code >= 2 <= 4)
            and (time() - odysync_last_run_timestamp_seconds < 26 * 3600)
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.workspace }}: {{ $labels.command }} exited {{ $value }}"
          description: Running it again will not help. Run odysync status to see the cause.

      - alert: OdysyncNoMetrics
        expr: absent(odysync_last_run_timestamp_seconds)
        for: 26h
        labels:
          severity: critical
        annotations:
          summary: No odysync run has reported in 26 hours
          description: Check that the job is scheduled, and that its metrics file or Pushgateway is scraped.
