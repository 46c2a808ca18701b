"""Run by Alembic, within the transaction that `ledger.migrations.upgrade` opened."""

from alembic import context

# Tools that walk the package import this file too.
if hasattr(context, "config"):
    context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
    context.run_migrations()
