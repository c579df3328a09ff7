"""What the three walk-throughs share: their arguments, and a way to print a query."""

import sys
from pathlib import Path

import lineal

path, api = Path(sys.argv[1]), lineal.Client(*sys.argv[2:3])


def show(question: str, sql: str, **tables: lineal.Dataset) -> None:
    items = api.query(sql, tables)
    print(f"\n{question}")
    for row in [list(items[0]), *(item.values() for item in items)]:
        label, *figures = ("(missing)" if cell is None else str(cell) for cell in row)
        print(f"  {label:<34}", *(f"{figure:>12}" for figure in figures))
