"""How a column's cells were understood at training, kept so that prediction reads them alike."""

import json
from dataclasses import dataclass
from typing import Literal, Self, get_args

from nbsql.errors import NbsqlError

ReadingKind = Literal["number", "text", "boolean", "tick", "date"]

NUMBER_ROLES = ("numeric", "binned", "weight")

# Stored readings leave this list out, so a change to it is a change of the model format.
USUAL_MISSING = ("NA", "N/A", "n/a", "N/a", "#N/A", "NULL", "null", "Null", "NaN", "nan")


@dataclass(frozen=True)
class Reading:
    kind: ReadingKind
    decimal: str | None = None
    """The decimal mark of a number column, if the training data showed one."""
    missing: tuple[str, ...] = USUAL_MISSING
    """What marks a missing cell, besides blank and `?`."""

    @classmethod
    def for_kind(cls, kind: str) -> Self:
        """The reading of a column trained in SQL, where `N/A` is a value like any other."""
        return cls("number") if kind in NUMBER_ROLES else cls("text", missing=())

    def to_json(self) -> str:
        """Write the fields that differ from their defaults."""
        fields: dict[str, object] = {"kind": self.kind}
        if self.decimal:
            fields["decimal"] = self.decimal
        if self.missing != USUAL_MISSING:
            fields["missing"] = self.missing
        return json.dumps(fields, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            fields = {"decimal": None, "missing": list(USUAL_MISSING)} | json.loads(text)
        except (ValueError, TypeError):
            fields = {}
        match fields:
            case {"kind": kind, "decimal": None | "." | "," as decimal, "missing": [*missing]} if (
                kind in get_args(ReadingKind)
            ):
                return cls(kind, decimal, tuple(map(str, missing)))
        raise NbsqlError(f"The model's reading of a column is damaged: {text!r}. Train it again.")
