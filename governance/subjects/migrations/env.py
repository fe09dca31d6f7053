"""Alembic runs this file with the connection that `Store` hands it."""

from alembic import context

from governance.subjects.tables import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
with context.begin_transaction():
    context.run_migrations()
