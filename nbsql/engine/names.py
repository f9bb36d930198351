"""The one rule by which column names match."""

import unicodedata
from functools import lru_cache


@lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    """What a column's name is matched by: case, spacing and Unicode form make no difference."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()
