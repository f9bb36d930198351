"""The workbook: the lecture's tables, as formulas that classify with no Python."""

from nbsql.workbook.export import write_workbook

__all__ = ["write_workbook"]
