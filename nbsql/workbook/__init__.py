"""The workbook: the lecture's tables, as formulas that classify with no Python."""

from nbsql.workbook.contents import Contents, Handout
from nbsql.workbook.export import write_workbook

__all__ = ["Contents", "Handout", "write_workbook"]
