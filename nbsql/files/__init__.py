"""Tables in and out: files as people save them, DataFrames and database tables.

`formats` and `frames` read a `Source`. In a `grid` that people laid out, `header` and `stray_rows`
find the data. `survey` counts the `shapes` of cell in its text columns; `meaning`, `amounts` and
`dates` decide what those are, and write the SQL that types them. Every write passes the `guard`.
"""

from nbsql.core.readings import Reading
from nbsql.files.formats import SUFFIXES
from nbsql.files.frames import DatabaseTable
from nbsql.files.guard import MODEL, PREDICTIONS, WORKBOOK, check_table, check_target, guarded
from nbsql.files.options import ReadOptions
from nbsql.files.output import write_table
from nbsql.files.table import Table, open_table

__all__ = [
    "MODEL",
    "PREDICTIONS",
    "SUFFIXES",
    "WORKBOOK",
    "DatabaseTable",
    "ReadOptions",
    "Reading",
    "Table",
    "check_table",
    "check_target",
    "guarded",
    "open_table",
    "write_table",
]
