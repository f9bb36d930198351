"""TRANSITIONAL: goes with cleaning.is_missing."""

from nbsql.engine.quoting import literal


def matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {literal(pattern)})"
