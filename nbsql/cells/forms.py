"""Classify text cells by how they are written: as a number, a date, a code, a word and so on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.engine import private
from nbsql.engine.arrays import Flags, Indexes, flags, to_arrow, to_numpy, utf8, whole
from nbsql.model.formats import is_measure

CellType = Literal[
    "blank",
    "missing",
    "number",
    "measure",  # 12 kg
    "digits",  # 007
    "date",
    "duration",
    "boolean",
    "band",  # 3+ or 10-20
    "serial",  # C536379
    "code",  # EU
    "word",
]
Order = Literal["", "day", "month", "either"]


@dataclass(frozen=True, order=True)
class Form:
    """How a cell is written, as far as that bears on its column's format."""

    type: CellType
    plain: bool = False
    """Of numbers and dates: a cast reads them."""
    mark: str = ""
    """Of numbers such as `1.5`: the mark that can only be a decimal mark."""
    doubt: str = ""
    """Of numbers such as `1,200`: the mark that may be a decimal or a thousands one."""
    unit: str = ""
    whole_under: str = ""
    """Of numbers: the decimal marks under which they are whole."""
    first: Order = ""
    """Of dates such as `31/1/2024`: which of day and month stands first."""
    time: Literal["", "alone", "local", "zoned"] = ""
    """Of dates: whether there is a time, and if it lacks a day or has a time zone."""


BLANK, MISSING, WORD = Form("blank"), Form("missing"), Form("word")
_WRITTEN = Form("number")
"""An amount that is not plain. SQL tells its marks and its unit."""

_ONES = bytes.maketrans(b"23456789", b"11111111")

# Whatever may be a number, a date or a duration starts like this. Other cells skip those rules.
_NUMERIC_START = r"^(?:(?:[^A-Za-z]|[A-Z]{3})\D{0,21})?\d|^[A-Za-z]+ \d\d?, "
_WHOLE = r"-?(?:0|[1-9]\d{0,14})"
_ISO_DAY = r"[12]\d{3}-\d\d-\d\d"
_ISO_TIME = rf"{_ISO_DAY}[ T](?:[01]\d|2[0-3])(?::[0-5]\d){{2}}(?:\.\d{{1,6}})?"
_PAST_TWELVE = r"(?:1[3-9]|[23]\d)"
_SAME_TWICE = "|".join(f"0?{each}[-/]0?{each}" for each in range(1, 13))
_ORDERS: dict[str, Order] = {
    rf"{_PAST_TWELVE}[-/]\d": "day",
    rf"\d\d?[-/]{_PAST_TWELVE}[-/]": "month",
    rf"(?:{_SAME_TWICE})[-/]": "",
    r"\d\d?[-/]\d": "either",
    "": "",
}


@dataclass(frozen=True)
class _Rule:
    """Cells that match the pattern have a form, or else go on to further rules."""

    pattern: str
    then: "Form | Sequence[_Rule]"


def _any_of(*rules: _Rule) -> _Rule:
    """Return the rules as one, so that a cell which fits none of them is read only once."""
    return _Rule("|".join(f"(?:{rule.pattern})" for rule in rules), rules)


def _fractions(mark: str) -> list[_Rule]:
    fraction = Form("number", True, mark)
    return [
        # Most fractions are settled by this first pattern alone, so a long column is read once.
        _Rule(
            rf"(?:-?(?:0|[1-9]\d{{3,14}})[{mark}]\d*|{_WHOLE}[{mark}](?:\d?|\d{{3,}}))[1-9]",
            fraction,
        ),
        _Rule(
            rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}",
            Form("number", True, doubt=mark, whole_under=".,".replace(mark, "")),
        ),
        _Rule(rf"{_WHOLE}[{mark}]0+", Form("number", True, mark, whole_under=".,")),
        _Rule(rf"{_WHOLE}[{mark}]\d+(?:[eE][-+]?\d\d?)?", fraction),
    ]


_POINT, _COMMA = _fractions("."), _fractions(",")
_PLAIN = [
    _POINT[0],
    _Rule(_WHOLE, Form("number", True, whole_under=".,")),
    _any_of(
        *_POINT[1:],
        _Rule(_ISO_TIME, Form("date", True, time="local")),
        _Rule(f"{_ISO_TIME}Z", Form("date", True, time="zoned")),
        _Rule(_ISO_DAY, Form("date", True)),
        *_COMMA,
    ),
]
_WORDS = _any_of(
    _Rule(r"[A-Z].{0,20}\d{3}.{0,20}|\d{3,}-?[A-Z]{1,2}\d*", Form("serial")),
    _Rule("(?i:true|false)", Form("boolean")),
    _Rule("[A-Z][A-Z0-9]{0,4}|[a-z]", Form("code")),
)


@cache
def _other_rules() -> list[_Rule]:
    """Return the rules for cells that a cast cannot read. Their patterns come from `sql/cells`."""
    amount = "concat_ws('|', _nb_written('.'), _nb_written(','), _nb_scientific('.,'))"
    macros = f"[_nb_moment(), _nb_zone(), _nb_elapsed(), {amount}]"
    moment, zone, elapsed, written = private.evaluate(macros, pa.nulls(1))[0].as_py()
    dates = [_Rule(r"\d\d?:[\d:.]*", Form("date", time="alone"))]
    for start, first in _ORDERS.items():
        times = [
            _Rule(f".*{zone}", Form("date", first=first, time="zoned")),
            _Rule(".*:.*", Form("date", first=first, time="local")),
            _Rule(".*", Form("date", first=first)),
        ]
        dates.append(_Rule(f"{start}.*", times))
    return [
        _any_of(
            # A leading zero, or more digits than a DOUBLE keeps.
            _Rule(r"0\d+|\d{16,}", Form("digits")),
            _Rule(r"[<>≤≥]=? ?\d+|\d+ ?(?:\+|(?:or )?more)|\d+ ?[-–] ?\d+", Form("band")),
            _Rule(r"\d+ ?(?i:st|nd|rd|th|[ap]m)", WORD),
        ),
        _Rule(moment, dates),
        _Rule(elapsed, [_Rule(".*:.*:.*", Form("duration")), _Rule(".*", WORD)]),
        _Rule(written, _WRITTEN),
    ]


def are_fractions(cells: pa.Array) -> Flags:
    """Return which cells match the first rule: a number that can only have a decimal point."""
    return _matches(cells, _PLAIN[0], "")


def classify(cells: pa.Array, trimmed: pa.Array, indexes: Indexes) -> dict[Form, Indexes]:
    """Group these indexes of the cells by form. The first rule that matches gives the form."""
    numeric = flags(pc.match_substring_regex(trimmed, _NUMERIC_START))[indexes]
    found: dict[Form, list[Indexes]] = {}
    # A cast allows ASCII's spaces around a cell, but no others.
    if len(rest := _apply_rules(cells, indexes[numeric], _PLAIN, r"[ \t\r\n]*", found)):
        rest = _apply_rules(trimmed, rest, _other_rules(), "", found)
    words = _apply_rules(
        trimmed, np.sort(np.append(indexes[~numeric], rest), kind="stable"), [_WORDS], "", found
    )
    found.setdefault(WORD, []).append(words)
    if written := found.pop(_WRITTEN, None):
        for form, own in _amounts(trimmed, np.concatenate(written)):
            found.setdefault(form, []).append(own)
    return {form: np.sort(np.concatenate(parts), kind="stable") for form, parts in found.items()}


def _apply_rules(
    cells: pa.Array,
    indexes: Indexes,
    rules: Sequence[_Rule],
    padding: str,
    found: dict[Form, list[Indexes]],
) -> Indexes:
    """Add the indexes to `found`, and return those that no rule fits."""
    left = cells
    for rule in rules:
        if not len(indexes):
            break
        if len(left) > len(indexes):
            left = cells.take(to_arrow(indexes))
        fits = _matches(left, rule, padding)
        if not isinstance(rule.then, Form):
            _apply_rules(cells, indexes[fits], rule.then, padding, found)
        elif fits.any():
            found.setdefault(rule.then, []).append(indexes[fits])
        indexes = indexes[~fits]
    return indexes


def _matches(cells: pa.Array, rule: _Rule, padding: str) -> Flags:
    return flags(whole(pc.match_substring_regex(cells, f"^{padding}(?:{rule.pattern}){padding}$")))


def _amounts(cells: pa.Array, indexes: Indexes) -> Iterator[tuple[Form, Indexes]]:
    """Group these indexes of amounts by form.

    Unless there is an exponent, the digits 2 to 9 become 1, which leaves SQL few distinct cells.
    """
    texts = cells.take(to_arrow(indexes)).cast(pa.large_string())
    data, offsets = utf8(texts)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data.tobytes().translate(_ONES))]
    ones = pa.Array.from_buffers(texts.type, len(texts), buffers)
    outlines = pc.if_else(
        pc.match_substring_regex(texts, r"[eE][-+]?\d"), texts, ones
    ).dictionary_encode()
    forms = [
        Form("measure" if is_measure(each["unit"]) else "number", **each)
        for each in private.evaluate("_nb_amount_form(cell)", outlines.dictionary).to_pylist()
    ]
    numbers = {form: number for number, form in enumerate(dict.fromkeys(forms))}
    which = np.array([numbers[form] for form in forms]).take(to_numpy(outlines.indices))
    order = which.argsort(kind="stable")
    yield from zip(numbers, np.split(indexes[order], np.bincount(which).cumsum()[:-1]), strict=True)
