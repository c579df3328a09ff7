import json
from dataclasses import dataclass
from itertools import count

import pytest

from core.tables.options import ReadLimits, ReadOptions, TableInfo
from core.tables.reading import read_table
from core.tables.records import records
from core.tables.table import Table


@dataclass
class Read:
    info: TableInfo
    table: Table

    @property
    def rows(self):
        return records(self.table, 0, self.table.rows)

    @property
    def types(self):
        return {column.name: column.type for column in self.info.columns}

    @property
    def warnings(self):
        return {warning.code: warning.message for warning in self.info.warnings}

    def column(self, name):
        return next(column for column in self.info.columns if column.name == name)

    def values(self, name):
        return [row[name] for row in self.rows]


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes, a path, or a list of records as a file."""
    numbers = count()

    def read(content, limits=None, **options):
        source, stored = tmp_path / "upload", tmp_path / f"{next(numbers)}.parquet"
        content = json.dumps(content) if isinstance(content, list) else content
        content = content.encode() if isinstance(content, str) else content
        source.write_bytes(content if isinstance(content, bytes) else content.read_bytes())
        info = read_table(source, stored, ReadOptions(**options), ReadLimits(**limits or {}))
        return Read(info, Table.at(stored, info.columns))

    return read


@pytest.fixture
def read_column(read):
    """Reads cells as the column `x` of a CSV file."""

    def read_column(cells, name="x", **options):
        return read(f"{name},other\n" + "".join(f'"{cell}",a\n' for cell in cells), **options)

    return read_column
