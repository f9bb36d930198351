"""nbsql inside other tools. Each module needs its own extra."""
