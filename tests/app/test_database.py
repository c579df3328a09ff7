from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import app.main  # noqa: F401  Brings in every table.
from app.database import Record


def test_the_migrations_give_the_tables_that_the_code_expects(database):
    def is_ours(name, kind, parents):
        return kind != "table" or name in Record.metadata.tables

    with database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_ours})
        assert compare_metadata(context, Record.metadata) == []
