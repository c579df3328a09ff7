"""Alembic's entry point. The caller holds the transaction, and the lock that goes with it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
