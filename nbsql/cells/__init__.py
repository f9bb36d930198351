"""What a column's cells mean.

`source` describes the cells as they came. `profile` counts the `forms` of cell in each text
column, `infer` chooses the column's format from those counts, and `convert` writes the SQL that
types the whole column. `apply` reads new cells by a format that a model has stored.
"""
