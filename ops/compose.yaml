# The ledger on PostgreSQL, with least-privilege roles. This file has never been run.
# runbook.md says which passwords go in ops/.env.
name: cognition-ledger

x-ledger: &ledger
  build:
    context: ..
    dockerfile: ops/Dockerfile
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["home:/var/lib/ledger"]

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      OWNER_PASSWORD: ${OWNER_PASSWORD:?}
      SERVER_PASSWORD: ${SERVER_PASSWORD:?}
      BACKUP_PASSWORD: ${BACKUP_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql
      - ./roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    healthcheck:
      # Over TCP, which is closed until the roles are made.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 60

  migrate:
    <<: *ledger
    command: [migrate]
    environment:
      LEDGER_DATABASE_URL: postgresql://ledger_owner:${OWNER_PASSWORD}@postgres/ledger
    depends_on:
      postgres: {condition: service_healthy}

  grants:
    image: pgvector/pgvector:pg18
    command: [psql, --set, ON_ERROR_STOP=1, --file, /grants.sql]
    environment:
      PGHOST: postgres
      PGDATABASE: ledger
      PGUSER: ledger_owner
      PGPASSWORD: ${OWNER_PASSWORD}
    volumes: ["./grants.sql:/grants.sql:ro"]
    depends_on:
      migrate: {condition: service_completed_successfully}

  ledger:
    <<: *ledger
    restart: unless-stopped
    stop_grace_period: 30s
    ports: ["127.0.0.1:8420:8420"]
    environment:
      LEDGER_DATABASE_URL: postgresql://ledger_server:${SERVER_PASSWORD}@postgres/ledger
      # Each of these is passed on if ops/.env or your shell sets it.
      HF_ENDPOINT:
      HF_HUB_OFFLINE:
      LEDGER_CHECKPOINT_INTERVAL_SECONDS:
      LEDGER_CONSOLIDATE_EVERY_HOURS:
      LEDGER_EMBEDDER:
      LEDGER_EMBEDDER_API_KEY:
      LEDGER_EMBEDDER_URL:
      LEDGER_EMBEDDER_WAIT_SECONDS:
      LEDGER_EXTRACTOR:
      LEDGER_EXTRACTOR_API_KEY:
      LEDGER_EXTRACTOR_API_KEY_HEADER:
      LEDGER_EXTRACTOR_CALLS:
      LEDGER_EXTRACTOR_GATHER_SECONDS:
      LEDGER_EXTRACTOR_OPTIONS:
      LEDGER_EXTRACTOR_RUN_TOKENS:
      LEDGER_EXTRACTOR_TIMEOUT_SECONDS:
      LEDGER_EXTRACTOR_URL:
      LEDGER_EXTRACTOR_WAIT_SECONDS:
      LEDGER_INSTALLATION:
      LEDGER_JWT_ALGORITHM:
      LEDGER_JWT_AUDIENCE:
      LEDGER_JWT_ISSUER:
      LEDGER_JWT_SECRET:
      LEDGER_LOCK_TIMEOUT_SECONDS:
      LEDGER_LOG_REQUESTS:
      LEDGER_MASK_SECRETS:
      LEDGER_MAX_BATCH_ITEMS:
      LEDGER_MAX_NAME_BYTES:
      LEDGER_MAX_NESTING:
      LEDGER_MAX_PENDING_BYTES:
      LEDGER_MAX_REQUEST_BYTES:
      LEDGER_MAX_TEXT_BYTES:
      LEDGER_MCP_ALLOWED_ORIGINS:
      LEDGER_MCP_PREAMBLE:
      LEDGER_MCP_SNAPSHOT:
      LEDGER_MEMORY_DECAY_DAYS:
      LEDGER_MEMORY_IMPORTANCE:
      LEDGER_MEMORY_STABILITY:
      LEDGER_METRICS_TOKEN:
      LEDGER_POOL_SIZE:
      LEDGER_PUBLIC_URL:
      LEDGER_QUEUE_SIZE:
      LEDGER_RATE_LIMIT_BURST:
      LEDGER_RATE_LIMIT_PER_SECOND:
      LEDGER_RECALL_CACHE_MEGABYTES:
      LEDGER_RECALL_EXACT_RECORDS:
      LEDGER_RECALL_MIN_RETENTION:
      LEDGER_RECALL_MIN_SIMILARITY:
      LEDGER_SIGNAL_HALF_LIFE_HOURS:
      LEDGER_SLOW_REQUEST_SECONDS:
      LEDGER_STATEMENT_TIMEOUT_SECONDS:
      LEDGER_TRACES_URL:
      LEDGER_WEBHOOK_ALLOWED_HOSTS:
      LEDGER_WORKERS:
    depends_on:
      grants: {condition: service_completed_successfully}

volumes:
  postgres:
  home:
