rule_files: [alerts.yml]

scrape_configs:
  - job_name: ledger
    scrape_interval: 15s
    authorization:
      # The value of LEDGER_METRICS_TOKEN.
      credentials_file: ledger-token
    # Each server, and not the load balancer in front of them.
    static_configs:
      - targets: ["127.0.0.1:8420"]
