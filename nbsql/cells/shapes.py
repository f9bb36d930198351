"""Sort cells by what they look like."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbsql.engine import private
from nbsql.engine.arrays import Flags, flags, to_arrow, to_numpy, utf8, whole
from nbsql.model.formats import is_measure

Shape = Literal[
    "blank",
    "missing",
    "number",
    "measure",
    "digits",
    "date",
    "boolean",
    "band",
    "serial",
    "code",
    "word",
]
Order = Literal["", "day", "month", "either"]
Places = NDArray[np.intp]


@dataclass(frozen=True, order=True)
class Form:
    """What cells that are alike have in common."""

    shape: Shape
    plain: bool = False
    """Of numbers and dates: a cast reads them."""
    mark: str = ""
    """Of numbers: the decimal mark that they prove."""
    doubt: str = ""
    """Of numbers such as `1,200`: the mark that may be a decimal or a thousands one."""
    unit: str = ""
    whole_under: str = ""
    """Of numbers: the decimal marks under which they are whole."""
    first: Order = ""
    """Of dates such as `31/1/2024`: which of day and month stands first."""
    timed: bool = False


BLANK, MISSING, WORD = Form("blank"), Form("missing"), Form("word")
_WRITTEN = Form("number")
"""An amount that is not plain. SQL tells its marks and its unit."""

# Past this many cells, a pass over them takes longer than trying every rule on a few.
_MANY_CELLS, _FEW_CELLS = 20_000, 200
_ONES = bytes.maketrans(b"23456789", b"11111111")

_WHOLE = r"-?(?:0|[1-9]\d{0,14})"
_ISO_DAY = r"[12]\d{3}-\d\d-\d\d"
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
    """Cells that match the pattern have a form, or else are sorted further."""

    pattern: str
    then: "Form | Sequence[_Rule]"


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
    *_POINT[1:],
    _Rule(
        rf"{_ISO_DAY}[ T](?:[01]\d|2[0-3])(?::[0-5]\d){{2}}(?:\.\d{{1,6}})?Z?",
        Form("date", True, timed=True),
    ),
    _Rule(_ISO_DAY, Form("date", True)),
    *_COMMA,
]


@cache
def _others() -> list[_Rule]:
    macros = (
        "_nb_moment(), concat_ws('|', _nb_written('.'), _nb_written(','), _nb_scientific('.,'))"
    )
    moment, written = private.evaluate(f"[{macros}]", pa.nulls(1))[0].as_py()
    dates = [
        _Rule(f"{start}.*{':.*' * timed}", Form("date", first=first, timed=timed))
        for start, first in _ORDERS.items()
        for timed in (True, False)
    ]
    return [
        # A leading zero, or more digits than a DOUBLE keeps.
        _Rule(r"0\d+|\d{16,}", Form("digits")),
        _Rule(r"[<>≤≥]=? ?\d+|\d+ ?(?:\+|(?:or )?more)|\d+ ?[-–] ?\d+", Form("band")),
        _Rule(r"\d+ ?(?i:st|nd|rd|th|[ap]m)", WORD),
        _Rule(moment, dates),
        _Rule(written, _WRITTEN),
        _Rule(r"[A-Z].{0,20}\d{3}.{0,20}|\d{3,}-?[A-Z]{1,2}\d*", Form("serial")),
        _Rule("(?i:true|false)", Form("boolean")),
        _Rule("[A-Z][A-Z0-9]{0,4}|[a-z]", Form("code")),
    ]


def are_fractions(cells: pa.Array) -> Flags:
    """Which cells fit the first rule: a number that can only have a decimal point."""
    return _fit(cells, _PLAIN[0], "")


def sort_cells(cells: pa.Array, trimmed: pa.Array, places: Places) -> dict[Form, Places]:
    """These places of the cells, by form. The first rule that fits a cell gives its form."""
    # What has no digit near its start is settled in one step, however long the text.
    wordy = flags(pc.match_substring_regex(trimmed, r"^\D{23}|^\D{6,}$"))[places]
    found, places = {WORD: [places[wordy]]}, places[~wordy]
    # A cast allows ASCII's spaces around a cell, but no others.
    if len(rest := _sort(cells, places, _PLAIN, r"[ \t\r\n]*", found)):
        found[WORD].append(_sort(trimmed, rest, _others(), "", found))
    if written := found.pop(_WRITTEN, None):
        for form, own in _amounts(trimmed, np.concatenate(written)):
            found.setdefault(form, []).append(own)
    return {form: np.sort(np.concatenate(parts), kind="stable") for form, parts in found.items()}


def _sort(
    cells: pa.Array,
    places: Places,
    rules: Sequence[_Rule],
    padding: str,
    found: dict[Form, list[Places]],
) -> Places:
    """Add the places to `found`, and return those that no rule fits."""
    left = cells
    if len(places) > _MANY_CELLS:
        few = cells.take(to_arrow(places[:: len(places) // _FEW_CELLS]))
        rules = list(_bundled(rules, few, padding))
    for rule in rules:
        if not len(places):
            break
        if len(left) > len(places):
            left = cells.take(to_arrow(places))
        fits = _fit(left, rule, padding)
        if not isinstance(rule.then, Form):
            _sort(cells, places[fits], rule.then, padding, found)
        elif fits.any():
            found.setdefault(rule.then, []).append(places[fits])
        places = places[~fits]
    return places


def _fit(cells: pa.Array, rule: _Rule, padding: str) -> Flags:
    return flags(whole(pc.match_substring_regex(cells, f"^{padding}(?:{rule.pattern}){padding}$")))


def _bundled(rules: Sequence[_Rule], few: pa.Array, padding: str) -> Iterator[_Rule]:
    """The same rules, with each run that fits none of these cells behind one pattern."""
    for fits, run in groupby(rules, lambda rule: _fit(few, rule, padding).any()):
        own = list(run)
        if fits or len(own) == 1:
            yield from own
        else:
            yield _Rule("|".join(f"(?:{rule.pattern})" for rule in own), own)


def _amounts(cells: pa.Array, places: Places) -> Iterator[tuple[Form, Places]]:
    """These places by form. Outside an exponent 2 to 9 say no more than 1, so SQL sees few."""
    texts = cells.take(to_arrow(places)).cast(pa.large_string())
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
    yield from zip(numbers, np.split(places[order], np.bincount(which).cumsum()[:-1]), strict=True)
