"""The one rule by which column names match."""

import unicodedata
from functools import lru_cache


@lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    """Return what a name is matched by, as `_nb_name_key` does: case and spacing do not count."""
    key = lower(unicodedata.normalize("NFC", " ".join(name.split())))
    return key.replace("ß", "ss").replace("ς", "σ").replace("µ", "μ")


def lower(text: str) -> str:
    """Return the text in small letters as DuckDB writes it, which is one letter at a time."""
    return text.replace("İ", "i").replace("Σ", "σ").lower()
