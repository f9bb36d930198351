"""How a column's cells were written in training, stored so that new rows are read the same way."""

import json
import re
from dataclasses import dataclass
from typing import Literal, Self, get_args

from nbsql.errors import NbsqlError

FormatKind = Literal["number", "text", "boolean", "tick", "date"]

NUMBER_ROLES = ("numeric", "weight")

# What `_nb_space` and `_nb_gap` match: a cell's outer spaces, and what is always a missing cell.
SPACES = " \t\r\n\u00a0\u3000"
GAPS = ("?", "nan", "-nan", "NaN")
# The value of an empty cell in a tick column.
BLANK = "(blank)"
# Stored formats leave this list out, so a change to it is a change of the model format.
USUAL_MISSING = ("NA", "N/A", "n/a", "N/a", "#N/A", "NULL", "null", "Null", "NaN", "nan")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)


def is_measure(unit: str) -> bool:
    """Whether a unit is a word, such as `mm`. Those are in small letters, unlike `CHF`."""
    return unit.islower() or unit == "°"


@dataclass(frozen=True)
class ColumnFormat:
    kind: FormatKind
    decimal: str | None = None
    """The decimal mark of a number column, if the training data showed one."""
    missing: tuple[str, ...] = USUAL_MISSING
    """What marks a missing cell, besides blank and `?`."""
    unit: str | None = None
    """What a number column was written in: `%`, a currency's symbol, or a word such as `mm`.

    A duration is in `day`s, as it is in a spreadsheet.
    """
    day_first: bool | None = None
    """Whether 1/2/2024 is in February, if the training data showed it."""
    zoned: bool | None = None
    """Whether the times had a time zone. None if there were no times."""
    date_format: str | None = None
    """The `strptime` format of dates that `_nb_timestamp` does not read."""

    @property
    def missing_numbers(self) -> tuple[float, ...]:
        """The markers that are numbers, such as -999. They mark that value however it is spelt."""
        numbers = (marker for marker in self.missing if _NUMBER.fullmatch(marker))
        return tuple(float(marker.replace(",", ".")) for marker in numbers)

    @classmethod
    def for_role(cls, role: str) -> Self:
        """Return the format of a column trained in SQL, where `N/A` is a value like any other."""
        if role == "date":
            return cls("date", missing=())
        return cls("number") if role in NUMBER_ROLES else cls("text", missing=())

    def to_json(self) -> str:
        """Write the fields that differ from their defaults."""
        usual = vars(ColumnFormat(self.kind))
        changed = {name: value for name, value in vars(self).items() if value != usual[name]}
        return json.dumps({"kind": self.kind} | changed, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            fields = vars(ColumnFormat("text")) | {"kind": None} | json.loads(text)
        except (ValueError, TypeError):
            fields = {}
        match fields:
            case {
                "kind": kind,
                "decimal": None | "." | "," as decimal,
                "missing": [*missing],
                "unit": None | str() as unit,
                "day_first": None | bool() as day_first,
                "zoned": None | bool() as zoned,
                "date_format": None | str() as date_format,
            } if kind in get_args(FormatKind):
                markers = tuple(map(str, missing))
                return cls(kind, decimal, markers, unit, day_first, zoned, date_format)
        raise NbsqlError(f"The model's format of a column is damaged: {text!r}. Train it again.")
