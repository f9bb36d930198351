"""Tables on a sheet of an xlsx, xls or ods workbook."""
