"""What calamine does not tell of a sheet: number formats, merges, and formulas without a result.

An xlsx sheet's XML is searched for these. Parsing it a second time, with openpyxl, takes four
times as long as pandas needs to read the whole sheet.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

from nbsql.files import limits

ZERO_PADDED = re.compile("00+")
# What XML cannot hold, and what looks like the escape for it.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

_BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{14: "mm-dd-yy", 15: "d-mmm-yy", 20: "h:mm", 21: "h:mm:ss", 22: "m/d/yy h:mm"},
}
_CELL = rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")'
_NO_RESULT = _CELL + (
    rb'(?![^>]*t="str")[^>]*><(?:\w+:)?f\b[^<]*+(?:</(?:\w+:)?f>)?'
    rb"(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?</(?:\w+:)?c>"
)
_MERGED = rb'mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"'
_ODS_SIGNS = rb'>0\d+<|rows-spanned|value-type="percentage"'
_TABLE, _OFFICE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{each}:1.0}}" for each in ("table", "office")
)
# How much of a sheet's XML is searched for each column's usual number format.
_FIRST_BYTES = 2_000_000

Address = tuple[int, int]
"""A row and a column, from 0."""


@dataclass(frozen=True)
class Markup:
    formats: dict[Address, str] = field(default_factory=dict)
    """The number formats in the first rows, and wherever they are like `00000`."""
    merged: Collection[tuple[Address, Address]] | None = None
    """Each merged area's first and last cell, if that is known."""
    uncalculated: Collection[Address] = ()


def read_markup(book: ZipFile, sheet: str) -> Markup:
    return (_ods_markup if "content.xml" in book.namelist() else _xlsx_markup)(book, sheet)


def _xlsx_markup(book: ZipFile, sheet: str) -> Markup:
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
    codes = {style: shown for style, shown in styles.items() if ZERO_PADDED.fullmatch(shown)}
    has_formulas = b"</f>" in xml or b":f>" in xml
    return Markup(
        dict([*_styled(xml[:_FIRST_BYTES], styles), *_styled(xml, codes)]),
        [(_address(*area[:2]), _address(*area[2:])) for area in re.findall(_MERGED, xml)],
        [_address(*cell) for cell in re.findall(_NO_RESULT, xml)] if has_formulas else (),
    )


def _ods_markup(book: ZipFile, sheet: str) -> Markup:
    """The codes, percentages and merges of an ods sheet, whose cells have to be counted."""
    xml, merged = book.read("content.xml"), []
    formats: dict[Address, str] = {}
    events = (
        ElementTree.iterparse(BytesIO(xml), ("start", "end")) if re.search(_ODS_SIGNS, xml) else ()
    )
    down, is_ours = 0, False
    for event, element in events:
        if element.tag == f"{_TABLE}table":
            is_ours = element.get(f"{_TABLE}name") == sheet
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            across = 0
            for cell in element if is_ours else ():
                kind, shown = cell.get(f"{_OFFICE}value-type"), "".join(cell.itertext())
                after = min(across + _count(cell, "columns-repeated"), limits.SHEET_COLUMNS)
                if kind == "percentage" or (kind == "float" and re.fullmatch(r"0\d+", shown)):
                    shown = "0.00%" if kind == "percentage" else "0" * len(shown)
                    formats |= {(down, at): shown for at in range(across, after)}
                if (height := _count(cell, "rows-spanned")) > 1:
                    merged.append(((down, across), (down + height - 1, across)))
                across = after
            down += _count(element, "rows-repeated") * is_ours
            element.clear()
    return Markup(formats, merged)


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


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


def _styled(xml: bytes, styles: dict[bytes, str]) -> Iterator[tuple[Address, str]]:
    """The cells that have one of these styles and are not empty, with their formats."""
    pattern = _CELL + rb'[^>]*?\bs="(%b)"[^>/]*>' % b"|".join(styles)
    for letters, row, style in re.findall(pattern, xml) if styles else ():
        yield _address(letters, row), styles[style]


def _address(letters: bytes, row: bytes) -> Address:
    column = 0
    for letter in letters:
        column = 26 * column + letter - ord("A") + 1
    return int(row) - 1, column - 1


def column_letters(column: int) -> str:
    """A column's name on a sheet, from its index: A, B, ... Z, AA."""
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def writable(text: str) -> str:
    """The text with a sheet's escapes for the characters that XML cannot hold."""
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
