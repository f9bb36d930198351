"""Tables in and out: files as people save them, DataFrames and database tables.

Start at `table.open_table`. `formats` tells a file's format and hands it to `delimited`,
`spreadsheet` or `arff`; the first two find the `header`, and leave out `stray_rows` and `totals`.
`frames` reads what is in memory. `writing` writes rows, and every output passes the `guard`.
"""

from nbsql.cells.source import ReadOptions
from nbsql.files.guard import (
    MODEL,
    PREDICTIONS,
    RESULT,
    SCRIPT,
    WORKBOOK,
    ChangedMeanwhile,
    FilePath,
    check_table,
    check_target,
    guarded,
    user_path,
)
from nbsql.files.table import DatabaseTable, Table, names_table, open_table
from nbsql.files.writing import print_file, write_sql, write_table
from nbsql.model.formats import ColumnFormat

__all__ = [
    "MODEL",
    "PREDICTIONS",
    "RESULT",
    "SCRIPT",
    "WORKBOOK",
    "ChangedMeanwhile",
    "ColumnFormat",
    "DatabaseTable",
    "FilePath",
    "ReadOptions",
    "Table",
    "check_table",
    "check_target",
    "guarded",
    "names_table",
    "open_table",
    "print_file",
    "user_path",
    "write_sql",
    "write_table",
]
