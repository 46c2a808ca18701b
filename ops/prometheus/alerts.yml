# ops/runbook.md says what to do about each.
groups:
  - name: ledger
    rules:
      - alert: LedgerDown
        expr: up{job="ledger"} == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "A server does not answer."}
      - alert: LedgerDatabaseDown
        expr: ledger_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "A server cannot reach its database."}
      - alert: LedgerRefusing
        expr: >
          sum by (job) (rate(ledger_request_seconds_count{status="503"}[5m]))
          / sum by (job) (rate(ledger_request_seconds_count[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Over 1% of requests get 503."}
      - alert: LedgerSlow
        expr: >
          sum by (job) (rate(ledger_request_seconds_bucket{le=~"1(\\.0)?"}[5m]))
          / sum by (job) (rate(ledger_request_seconds_count[5m])) < 0.99
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Over 1% of requests take more than a second."}
      - alert: LedgerFailures
        expr: sum by (source) (increase(ledger_failures_total{source!="checkpoints"}[15m])) > 0
        labels: {severity: ticket}
        annotations: {summary: "A request or a job has failed."}
      - alert: LedgerNotSigning
        expr: sum by (job) (increase(ledger_failures_total{source="checkpoints"}[2h])) > 0
        labels: {severity: page}
        annotations: {summary: "A log could not be signed."}
      - alert: LedgerEventsLost
        expr: max by (job) (ledger_events) < max by (job) (max_over_time(ledger_events[1h] offset 1m))
        for: 1m
        labels: {severity: page}
        annotations: {summary: "The logs are shorter than they were."}
      - alert: LedgerReadModelStopped
        expr: max by (projection) (ledger_projection_failed) > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "A read model has stopped."}
      - alert: LedgerReadModelBehind
        expr: max by (projection) (ledger_projection_lag_events) > 100000
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "A read model is far behind its log."}
      - alert: LedgerErasedTextOnDisk
        expr: max by (job) (ledger_unscrubbed_seconds) > 900
        labels: {severity: ticket}
        annotations: {summary: "Erased text is still in the database's files."}
      - alert: LedgerErasureNotPassed
        expr: max by (tenant_id, subscription) (ledger_subscription_erasure_wait_seconds) > 86400
        labels: {severity: ticket}
        annotations: {summary: "A subscription's copy may still have erased data."}
