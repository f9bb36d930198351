import duckdb
import openpyxl
import pytest

from nbsql.cells.source import ReadOptions
from nbsql.engine import macros
from nbsql.files.table import open_table


@pytest.fixture(scope="module")
def plain():
    """A connection with only those of nbsql's functions that read cells."""
    with duckdb.connect() as connection:
        connection.execute(macros.script(macros.CELLS)).complete()
        yield connection


@pytest.fixture
def saved(tmp_path):
    """Save text, bytes or rows (as xlsx; a dict for several sheets), and return the path."""

    def save(content, name=None):
        if isinstance(content, str | bytes):
            path = tmp_path / (name or "data.csv")
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            return path
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in (content if isinstance(content, dict) else {"Data": content}).items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(path := tmp_path / (name or "data.xlsx"))
        return path

    return save


@pytest.fixture
def read(plain, saved):
    """The cleaned columns of some data, by name. What was opened is left in `read.table`."""

    def read(data, *, formats=None, roles=None, features=None, **options):
        if isinstance(data, str | bytes | list | dict):
            data = saved(data)
        given = {"formats": formats, "roles": roles, "features": features}
        with open_table(plain, data, ReadOptions(**options), **given) as read.table:
            return plain.sql(f"FROM {read.table.name}").to_arrow_table().to_pydict()

    return read


@pytest.fixture
def column(read):
    """How these cells are read as the column `x` of a CSV file."""

    def column(*cells, delimiter=",", role=None, column_format=None, **options):
        lines = [
            f"row{delimiter}x",
            *(f'r{at}{delimiter}"{cell}"' for at, cell in enumerate(cells)),
        ]
        roles, formats = role and {"x": role}, column_format and {"x": column_format}
        return read("\n".join(lines), roles=roles, formats=formats, **options)["x"]

    return column
