"""The workbook: the lecture's tables, as formulas that classify with no Python."""
