"""The SQL files of `sql/`, in the order that they load."""

from collections.abc import Iterable
from importlib.resources import files

# These run in any DuckDB client.
PLAIN = (
    "values",
    "tokens",
    "model",
    "classes",
    "counts",
    "gaussians",
    "words",
    "features",
    "boundaries",
    "check",
    "columns",
    "scan",
    "roles",
    "bins",
    "statistics",
    "train",
    "adjust",
    "merge",
    "importance",
    "metrics",
)
# These call the Python UDFs.
SCORING = ("predict", "evaluate")
# Only cross-validation needs these, and loads them itself.
FOLDS = ("folds",)
# Enough to say what a cell means.
CELLS = ("values", "tokens")
# Enough to open a model and derive its tables.
READING = PLAIN[: PLAIN.index("boundaries")]


def script(names: Iterable[str] = PLAIN, *, stored: bool = False) -> str:
    """The statements that create the named files' macros: TEMP ones, unless `stored`."""
    folder = files("nbsql.sql")
    text = "\n".join((folder / f"{name}.sql").read_text(encoding="utf-8") for name in names)
    return text.replace(" TEMP MACRO ", " MACRO ") if stored else text
