"""Talking to DuckDB: quoting, the macros of `sql/`, and a private database."""
