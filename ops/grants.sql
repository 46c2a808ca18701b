-- What the roles of roles.sql may do. Run it as ledger_owner after every `ledger migrate`.
BEGIN;

GRANT USAGE ON SCHEMA public TO ledger_server, ledger_backup;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO ledger_backup;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO ledger_server;

-- The log only grows. An erasure blanks a salt and a body, and leaves the header.
REVOKE ALL ON events FROM ledger_server;
GRANT SELECT, INSERT, UPDATE (salt, body) ON events TO ledger_server;

REVOKE DELETE ON tenants FROM ledger_server;
REVOKE INSERT, UPDATE, DELETE ON alembic_version FROM ledger_server;

COMMIT;
