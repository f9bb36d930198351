"""The name of a model that the user did not name."""

from pathlib import Path

from nbsql.cli.terminal import quoted
from nbsql.errors import FileError


def unused_name(data: str) -> str:
    """A model file in the current folder. One that the user did not name is never replaced."""
    name = "model.parquet" if data == "-" else f"{Path(data).stem}.model.parquet"
    if Path(name).exists():
        raise FileError(
            f"{name} exists. Pass -o {quoted(name)} to replace it, or -o with another name."
        )
    return name
