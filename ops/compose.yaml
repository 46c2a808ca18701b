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
      LEDGER_WORKERS: ${LEDGER_WORKERS:-1}
      LEDGER_METRICS_TOKEN: ${LEDGER_METRICS_TOKEN:-}
    depends_on:
      grants: {condition: service_completed_successfully}

volumes:
  postgres:
  home:
