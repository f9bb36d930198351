"""The fixed XML of a workbook that has one sheet, with a bold and frozen first row."""

from collections.abc import Sequence
from html import escape

from nbsql.files.sheet_markup import column_letters

SHEET = "xl/worksheets/sheet1.xml"
CLOSING = "</sheetData></worksheet>"
BOLD = 1

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-"
_FIRST_OWN_FORMAT = 164


class Formats(dict[str, int]):
    """The style of each number format that is used."""

    def style(self, number_format: str) -> int:
        return self.setdefault(number_format, BOLD + 1 + len(self))


def opening(widths: Sequence[int], rows: int) -> str:
    columns = "".join(
        f'<col min="{at}" max="{at}" width="{width}" customWidth="1"/>'
        for at, width in enumerate(widths, 1)
    )
    return (
        f'{_XML}<worksheet {_MAIN}><dimension ref="A1:{column_letters(len(widths) - 1)}{rows}"/>'
        '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" '
        f'activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>{columns}</cols>'
        "<sheetData>"
    )


def around(formats: Formats) -> dict[str, str]:
    """Every part but the sheet."""
    kinds = {"xl/workbook.xml": "sheet.main", SHEET: "worksheet", "xl/styles.xml": "styles"}
    family = f"{_TYPE}officedocument.spreadsheetml"
    overrides = "".join(
        f'<Override PartName="/{part}" ContentType="{family}.{kind}+xml"/>'
        for part, kind in kinds.items()
    )
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPE}package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>',
        "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": _relations(
            worksheet="worksheets/sheet1.xml", styles="styles.xml"
        ),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/>'
        '</bookViews><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/styles.xml": _styles(formats),
    }
    return {name: _XML + part for name, part in parts.items()}


def _relations(**targets: str) -> str:
    entries = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{entries}</Relationships>'


def _styles(formats: Formats) -> str:
    def group(tag: str, entries: Sequence[str]) -> str:
        return f'<{tag} count="{len(entries)}">{"".join(entries)}</{tag}>' if entries else ""

    own = dict(enumerate(formats, _FIRST_OWN_FORMAT))
    font = '<font>{}<sz val="11"/><name val="Calibri"/></font>'.format
    fill = '<fill><patternFill patternType="{}"/></fill>'.format
    look = '<xf numFmtId="{}" fontId="{}" fillId="0" borderId="0"{}/>'.format
    applied = ' xfId="0" applyNumberFormat="1" applyFont="1"'
    used = [(0, 0), (0, BOLD), *((number, 0) for number in own)]
    groups = {
        "numFmts": [
            f'<numFmt numFmtId="{n}" formatCode="{escape(code)}"/>' for n, code in own.items()
        ],
        "fonts": [font(""), font("<b/>")],
        "fills": [fill("none"), fill("gray125")],
        "borders": ["<border><left/><right/><top/><bottom/><diagonal/></border>"],
        "cellStyleXfs": [look(0, 0, "")],
        "cellXfs": [look(*each, applied) for each in used],
        "cellStyles": ['<cellStyle name="Normal" xfId="0" builtinId="0"/>'],
    }
    return f"<styleSheet {_MAIN}>{''.join(map(group, groups, groups.values()))}</styleSheet>"
