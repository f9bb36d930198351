"""Tables in and out: files as people save them, DataFrames and database tables.

Start at `table.open_table`. `formats` tells a file's format and hands it to `delimited`,
`spreadsheet` or `arff`; the first two find the `header`, and leave out `stray_rows` and `totals`.
`frames` reads what is in memory. `writing` writes rows, and every output passes the `guard`.
"""
