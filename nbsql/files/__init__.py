"""Tables in and out: files as people save them, DataFrames and database tables.

`formats` (with `text` and `sheets`) and `frames` read a `Source`, whose data `layout` finds.
`cells` decides what its columns mean, which makes it a `Table`. All `output` passes the `guard`.
"""

from nbsql.cells.options import ReadOptions
from nbsql.files.formats import SUFFIXES
from nbsql.files.frames import DatabaseTable
from nbsql.files.guard import MODEL, PREDICTIONS, WORKBOOK, check_table, check_target, guarded
from nbsql.files.output.writing import write_table
from nbsql.files.table import Table, open_table
from nbsql.model.formats import ColumnFormat

__all__ = [
    "MODEL",
    "PREDICTIONS",
    "SUFFIXES",
    "WORKBOOK",
    "ColumnFormat",
    "DatabaseTable",
    "ReadOptions",
    "Table",
    "check_table",
    "check_target",
    "guarded",
    "open_table",
    "write_table",
]
