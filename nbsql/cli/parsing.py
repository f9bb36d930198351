"""Lists and pairs, as they are typed after an option."""

import csv
from collections.abc import Sequence
from fractions import Fraction

from nbsql.errors import NbsqlError

Typed = Sequence[str] | None


def items(typed: Typed) -> list[str] | None:
    """The items of a repeated option. Each use is a line of CSV, so quotes keep a comma."""
    if typed is None:
        return None
    try:
        rows = [row for line in typed for row in csv.reader([line], skipinitialspace=True)]
    except csv.Error as error:
        raise NbsqlError(f"Cannot read {typed} as lists. Separate items by commas.") from error
    return [item.strip() for row in rows for item in row if item.strip()]


def numbered(option: str, typed: Typed, form: str) -> dict[str, float] | None:
    """`name=number` items. The last `=` counts, since a class may be called `<=50K`."""
    if typed is None:
        return None
    found: dict[str, float] = {}
    for item in items(typed) or ():
        name, _, value = item.rpartition("=")
        if not name:
            raise NbsqlError(f"{option} takes {form}, not '{item}'.")
        if name.strip() in found:
            raise NbsqlError(f"{option} names '{name}' twice.")
        found[name.strip()] = number(option, value)
    return found


def number(option: str, text: str) -> float:
    """A decimal, a fraction such as 1/3, or a percentage."""
    text = text.strip()
    try:
        if "/" in text:
            return float(Fraction(text))
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except (ValueError, ArithmeticError):
        raise NbsqlError(
            f"{option} needs a number such as 0.25, 1/4 or 25%, not '{text}'."
        ) from None


def edges(typed: Typed) -> dict[str, list[float]] | None:
    """`column=1,2,3`, one column a use."""
    found = {}
    for item in typed or ():
        name, _, cuts = item.rpartition("=")
        if not name:
            raise NbsqlError(f"--edges takes COLUMN=X,Y,..., not '{item}'.")
        found[name.strip()] = [number("--edges", cut) for cut in items([cuts]) or ()]
    return found or None


def class_pair(text: str, labels: Sequence[str]) -> tuple[str, str]:
    """`actual:predicted`. Where a class has a colon of its own, the known classes settle it."""
    known = {label.lower() for label in labels}
    cuts = [(text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark == ":"]
    return max(cuts, key=lambda sides: sum(side.strip().lower() in known for side in sides))
