"""What calamine does not tell of an xlsx sheet: number formats, and formulas without a result.

The sheet's XML is searched for these, and not parsed a second time.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

_BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{14: "mm-dd-yy", 15: "d-mmm-yy", 20: "h:mm", 21: "h:mm:ss", 22: "m/d/yy h:mm"},
}
_CELL = rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")'
_NO_RESULT = _CELL + (
    rb'(?![^>]*t="str")[^>]*><(?:\w+:)?f\b[^<]*+(?:</(?:\w+:)?f>)?'
    rb"(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?</(?:\w+:)?c>"
)
# A column's usual format shows in the rows that these hold.
_FIRST_BYTES = 2_000_000

Place = tuple[int, int]
"""A row and a column, from 0."""


@dataclass(frozen=True)
class Markup:
    formats: dict[int, str] = field(default_factory=dict)
    """The commonest number format of each column that has one."""
    digits: dict[Place, int] = field(default_factory=dict)
    """The cells formatted like `00000`, and the digits that they show."""
    uncalculated: Collection[Place] = ()
    may_merge: bool = True


def read_markup(book: ZipFile, sheet: str) -> Markup:
    [workbook, *_] = (
        path for kind, path in _related(book, "").values() if kind == "officeDocument"
    )
    parts = _related(book, workbook)
    entry = next(
        each
        for each in _parsed(book, workbook).iterfind(".//{*}sheet")
        if each.get("name") == sheet
    )
    [key] = (value for name, value in entry.items() if name.endswith("}id"))
    xml = book.read(parts[key][1])
    styles = {}
    for kind, path in parts.values():
        if kind == "styles" and path in book.namelist():
            styles = _number_formats(_parsed(book, path))
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for (_, column), shown in _styled(xml[:_FIRST_BYTES], styles):
        counts[column][shown] += 1
    codes = {style: shown for style, shown in styles.items() if re.fullmatch("00+", shown)}
    has_formulas = b"</f>" in xml or b":f>" in xml
    return Markup(
        {column: seen.most_common(1)[0][0] for column, seen in counts.items()},
        {place: len(shown) for place, shown in _styled(xml, codes)},
        [_place(*cell) for cell in re.findall(_NO_RESULT, xml)] if has_formulas else (),
        b"mergeCell" in xml,
    )


def _parsed(book: ZipFile, path: str) -> ElementTree.Element:
    return ElementTree.fromstring(book.read(path))


def _related(book: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and path of each part that this one refers to. Parts may have any name."""
    folder, name = posixpath.split(part)
    return {
        each.attrib["Id"]: (
            posixpath.basename(each.attrib["Type"]),
            posixpath.normpath(posixpath.join("/", folder, each.attrib["Target"])).lstrip("/"),
        )
        for each in _parsed(book, posixpath.join(folder, "_rels", f"{name}.rels"))
    }


def _number_formats(styles: ElementTree.Element) -> dict[bytes, str]:
    """The number format of each style that has one."""
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    known = _BUILT_IN | {int(each.attrib["numFmtId"]): each.attrib["formatCode"] for each in own}
    used = (
        known.get(int(each.get("numFmtId", 0)), "General")
        for each in styles.iterfind("{*}cellXfs/{*}xf")
    )
    return {b"%d" % style: shown for style, shown in enumerate(used) if shown != "General"}


def _styled(xml: bytes, styles: dict[bytes, str]) -> Iterator[tuple[Place, str]]:
    """The cells that have one of these styles and are not empty, with their formats."""
    pattern = _CELL + rb'[^>]*?\bs="(%b)"[^>/]*>' % b"|".join(styles)
    for letters, row, style in re.findall(pattern, xml) if styles else ():
        yield _place(letters, row), styles[style]


def _place(letters: bytes, row: bytes) -> Place:
    column = 0
    for letter in letters:
        column = 26 * column + letter - ord("A") + 1
    return int(row) - 1, column - 1


def column_letters(column: int) -> str:
    """A for 0."""
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
