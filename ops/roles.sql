-- The database and its three roles. Run it once with psql 15 or newer, as a superuser, with
-- OWNER_PASSWORD, SERVER_PASSWORD and BACKUP_PASSWORD in the environment.
-- A role whose password is not given has none.
\set ON_ERROR_STOP on
\set owner ''
\set server ''
\set backup ''
\getenv owner OWNER_PASSWORD
\getenv server SERVER_PASSWORD
\getenv backup BACKUP_PASSWORD

-- Owns the tables, and runs `ledger migrate`. No server gets its password.
CREATE ROLE ledger_owner LOGIN PASSWORD :'owner';
-- The servers and every other command. grants.sql says what it may do.
CREATE ROLE ledger_server LOGIN PASSWORD :'server';
-- Reads everything, for pg_dump.
CREATE ROLE ledger_backup LOGIN PASSWORD :'backup';

-- A machine that vanishes in a transaction loses its locks in about 30 seconds.
ALTER ROLE ledger_server SET tcp_keepalives_idle = 10;
ALTER ROLE ledger_server SET tcp_keepalives_interval = 5;
ALTER ROLE ledger_server SET tcp_keepalives_count = 4;
-- A write is acknowledged when it is on disk, whatever the server's default is.
ALTER ROLE ledger_server SET synchronous_commit = on;

CREATE DATABASE ledger OWNER ledger_owner ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE ledger FROM PUBLIC;
GRANT CONNECT ON DATABASE ledger TO ledger_server, ledger_backup;

\connect ledger
-- Only a superuser can add pgvector. The ledger works without it.
SELECT 'CREATE EXTENSION vector' FROM pg_available_extensions WHERE name = 'vector' \gexec
