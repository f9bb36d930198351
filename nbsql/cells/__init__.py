"""What a column's cells mean.

`survey` counts the `shapes` of cell in each text column. From that, `meaning`, `amounts` and
`dates` decide what the column holds, and write the SQL that types it. `interpreting` runs them.
"""
