-- The database and its three roles. Run it once with psql 15 or newer, as a superuser or as a
-- role with CREATEROLE and CREATEDB, with OWNER_PASSWORD, SERVER_PASSWORD and BACKUP_PASSWORD in
-- the environment. A role whose password is not given has none.
\set ON_ERROR_STOP on
\set owner ''
\set server ''
\set backup ''
\getenv owner OWNER_PASSWORD
\getenv server SERVER_PASSWORD
\getenv backup BACKUP_PASSWORD

-- A database cannot be made in a transaction, so what would stop that is looked for first.
DO $$ BEGIN
  IF NOT (SELECT rolsuper OR rolcreaterole AND rolcreatedb FROM pg_roles WHERE rolname = current_user) THEN
    RAISE 'role "%" needs CREATEROLE and CREATEDB; nothing has been changed', current_user;
  END IF;
  IF EXISTS (SELECT FROM pg_database WHERE datname = 'ledger') THEN
    RAISE 'database "ledger" already exists; nothing has been changed';
  END IF;
END $$;

BEGIN;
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

-- Only a superuser or a member of a role can give it a database.
SELECT 'GRANT ledger_owner TO CURRENT_USER' WHERE current_setting('is_superuser') = 'off' \gexec
COMMIT;

CREATE DATABASE ledger OWNER ledger_owner ENCODING 'UTF8' TEMPLATE template0;
\connect ledger

DO $$ BEGIN
  IF EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') THEN
    CREATE EXTENSION vector;
  END IF;
EXCEPTION WHEN insufficient_privilege THEN
  RAISE NOTICE 'role "%" may not add pgvector. The ledger works without it.', current_user;
END $$;

SET ROLE ledger_owner;
REVOKE ALL ON DATABASE ledger FROM PUBLIC;
GRANT CONNECT ON DATABASE ledger TO ledger_server, ledger_backup;
