"""The files that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def _folder(installed: str, in_clone: str) -> Path:
    """A wheel has the folder inside the package, and a clone has it at the top level."""
    return _PACKAGE / installed if (_PACKAGE / installed).is_dir() else _PACKAGE.parent / in_clone


SQL = _folder("sql", "sql")
LECTURE_DATA = _folder("lecture_data", "workbooks/data")
