from nbsql.cells.infer import infer_formats as interpret  # noqa: F401
