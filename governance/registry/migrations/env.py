"""Alembic runs this file with the connection that `Ledger` hands it."""

from alembic import context

# A table of our own, so that the ledger can share a database with MLflow's migrations.
context.configure(connection=context.config.attributes["connection"], version_table="ledger_version")
with context.begin_transaction():
    context.run_migrations()
