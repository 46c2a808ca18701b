# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy ledger raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="ledger"}', values: 1x40}
      - {series: ledger_database_up, values: 1x40}
      - {series: ledger_events, values: 0+100x40}
      - {series: 'ledger_request_seconds_count{status="201"}', values: 0+1000x40}
      - {series: 'ledger_request_seconds_count{status="503"}', values: 0+1x40}
      - {series: 'ledger_request_seconds_bucket{le="1.0"}', values: 0+1000x40}
      - {series: 'ledger_failures_total{source="request"}', values: 3x40}
      - {series: 'ledger_failures_total{source="checkpoints"}', values: 0x40}
      - {series: ledger_projection_failed, values: 0x40}
      - {series: ledger_projection_lag_events, values: 500x40}
      - {series: ledger_unscrubbed_seconds, values: 2x40}
      - {series: 'ledger_subscription_erasure_wait_seconds{tenant_id="7",subscription="warehouse"}', values: 3600x40}
    alert_rule_test:
      - {eval_time: 40m, alertname: LedgerDown}
      - {eval_time: 40m, alertname: LedgerDatabaseDown}
      - {eval_time: 40m, alertname: LedgerRefusing}
      - {eval_time: 40m, alertname: LedgerSlow}
      - {eval_time: 40m, alertname: LedgerFailures}
      - {eval_time: 40m, alertname: LedgerNotSigning}
      - {eval_time: 40m, alertname: LedgerEventsLost}
      - {eval_time: 40m, alertname: LedgerReadModelStopped}
      - {eval_time: 40m, alertname: LedgerReadModelBehind}
      - {eval_time: 40m, alertname: LedgerErasedTextOnDisk}
      - {eval_time: 40m, alertname: LedgerErasureNotPassed}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="ledger"}', values: 0x40}
      - {series: ledger_database_up, values: 0x40}
      - {series: ledger_events, values: 900x30 800x10}
      - {series: 'ledger_request_seconds_count{status="201"}', values: 0+1000x40}
      - {series: 'ledger_request_seconds_count{status="503"}', values: 0+50x40}
      - {series: 'ledger_request_seconds_bucket{le="1.0"}', values: 0+1000x40}
      - {series: 'ledger_failures_total{source="request"}', values: 0x35 1x5}
      - {series: 'ledger_failures_total{source="checkpoints"}', values: 0x5 1x35}
      - {series: ledger_projection_failed, values: 1x40}
      - {series: ledger_projection_lag_events, values: 200000x40}
      - {series: ledger_unscrubbed_seconds, values: 0+60x40}
      - {series: 'ledger_subscription_erasure_wait_seconds{tenant_id="7",subscription="warehouse"}', values: 90000x40}
    alert_rule_test:
      - eval_time: 40m
        alertname: LedgerDown
        exp_alerts:
          - exp_labels: {severity: page, job: ledger}
            exp_annotations: {summary: "A server does not answer."}
      - eval_time: 40m
        alertname: LedgerDatabaseDown
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "A server cannot reach its database."}
      - eval_time: 40m
        alertname: LedgerRefusing
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "Over 1% of requests get 503."}
      - eval_time: 40m
        alertname: LedgerSlow
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "Over 1% of requests take more than a second."}
      - eval_time: 40m
        alertname: LedgerFailures
        exp_alerts:
          - exp_labels: {severity: ticket, source: request}
            exp_annotations: {summary: "A request or a job has failed."}
      - eval_time: 40m
        alertname: LedgerNotSigning
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "A log could not be signed."}
      - eval_time: 40m
        alertname: LedgerEventsLost
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "The logs are shorter than they were."}
      - eval_time: 40m
        alertname: LedgerReadModelStopped
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "A read model has stopped."}
      - eval_time: 40m
        alertname: LedgerReadModelBehind
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "A read model is far behind its log."}
      - eval_time: 40m
        alertname: LedgerErasedTextOnDisk
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: "Erased text is still in the database's files."}
      - eval_time: 40m
        alertname: LedgerErasureNotPassed
        exp_alerts:
          - exp_labels: {severity: ticket, tenant_id: "7", subscription: warehouse}
            exp_annotations: {summary: "A subscription's copy may still have erased data."}
