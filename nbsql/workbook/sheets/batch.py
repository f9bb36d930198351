"""The Batch sheet: a pasted table gets a prediction and posteriors on every row."""

from collections.abc import Sequence

from xlsxwriter.utility import xl_col_to_name, xl_range

from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Words
from nbsql.errors import NbsqlError
from nbsql.workbook import limits, styles
from nbsql.workbook.evidence import Case, words_of
from nbsql.workbook.formulas import choose, constant
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.calculation import Source, calculate
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.strip import Across, Down
from nbsql.workbook.sheets.classify_view import has_many_classes
from nbsql.workbook.sheets.inputs import input_style

_HEADER = 3
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def write_batch(
    sheet: Sheet, working: Down, parameters: Parameters, cases: Sequence[Case], *, brief: bool
) -> None:
    """`brief` keeps the sheet to a page, for a handout."""
    tables, labels = parameters.tables, parameters.tables.classes.labels
    columns = _columns(tables)
    predicted, first_working = len(columns), len(columns) + len(labels) + 2
    # Past many posteriors, a note would go unread.
    many = has_many_classes(tables)
    note, shares = (predicted + 1, predicted + 2) if many else (first_working - 1, predicted + 1)
    _write_headings(sheet, tables, columns, note, shares)
    places, heading_problem = _find_features(sheet, working, parameters, len(columns))
    words = limits.HANDOUT_WORDS if brief else _room_for_words(parameters, cases)
    terms = {term.name: term for term in tables.terms}
    looks = [input_style(terms[name]) if name in terms else styles.TEXT for name in columns]

    def write_row(index: int) -> int:
        row, case = _HEADER + 1 + index, cases[index] if index < len(cases) else None
        cells = [case.cells.get(name) if case else None for name in columns]
        if case and all(cell in (None, "") for cell in cells):
            # An empty row gets no prediction, so a row of gaps needs a mark.
            cells[-1] = "?"
        for column, (cell, look) in enumerate(zip(cells, looks, strict=True)):
            sheet.put(row, column, cell, look)
        inputs = xl_range(row, 0, row, len(columns) - 1)
        source = Source(
            {name: f"INDEX({inputs},{place})" for name, place in places.items()},
            f'COUNTA({inputs})>0,problem="",{heading_problem}=""',
            words,
        )
        strip = Across(sheet, row, first_working, None if index else _HEADER)
        answer = calculate(strip, parameters, source, case)
        sheet.put(row, predicted, answer.prediction, styles.key(styles.TEXT))
        sheet.put_row(row, shares, answer.posteriors, styles.PERCENT)
        sheet.write(row, note, answer.note, styles.REMARK)
        return strip.column

    width = write_row(0)
    if width > _SHEET_COLUMNS:
        raise NbsqlError(
            f"Scoring a row of this model takes {width:,} columns, and a sheet has "
            f"{_SHEET_COLUMNS:,}. Train with fewer features, or give shorter texts as evidence."
        )
    spare = min(
        limits.MOST_READY_ROWS, max(limits.FEWEST_READY_ROWS, limits.READY_FORMULAS // width)
    )
    limit = min(limits.BATCH_ROWS, max(spare, limits.BATCH_FORMULAS // width))
    limits.check_batch(len(cases), limit)
    rows = max(len(cases), limits.HANDOUT_ROWS if brief else spare)
    for index in range(1, rows):
        write_row(index)

    sheet.open_with(
        "Batch",
        f"Paste a table at cell A{_HEADER + 1}, headings included: its columns are found by name, "
        f"in any order, up to column {xl_col_to_name(len(columns) - 1)}. {rows:,} rows are ready. "
        "For more, copy the whole last row down first."
        + f" A text may have {words} words."
        * bool(parameters.texts),
    )
    sheet.note(2, _warning(len(columns), heading_problem), styles.WARNING)
    sheet.xlsx.set_column(first_working, width - 1, None, None, {"hidden": True})
    if many:
        sheet.print_only(_HEADER + 1 + rows, shares)
    sheet.xlsx.freeze_panes(_HEADER + 1, 0)
    sheet.xlsx.repeat_rows(_HEADER)


def _columns(tables: DerivedTables) -> list[str]:
    """The training table's columns, so that another like it fits."""
    weight = [tables.settings.weight] if tables.settings.weight else []
    return [*(role.feature for role in tables.roles), *weight, tables.settings.target]


def _write_headings(
    sheet: Sheet, tables: DerivedTables, columns: list[str], note: int, shares: int
) -> None:
    terms = {term.name: term for term in tables.terms}
    for column, name in enumerate(columns):
        sheet.put(_HEADER, column, name, styles.HEADER if name in terms else styles.UNUSED_HEADER)
        if isinstance(terms.get(name), Words):
            sheet.widen(column, 60)
    labels = tables.classes.labels
    sheet.put(_HEADER, len(columns), "predicted", styles.HEADER)
    sheet.widen(len(columns), min(54, max(map(len, labels)) + 4))
    sheet.put_row(_HEADER, shares, (f"p_{label}" for label in labels), styles.HEADER)
    sheet.even_out(range(shares, shares + len(labels)), 20)
    sheet.put(_HEADER, note, "note", styles.HEADER)
    sheet.widen(note, 54 if any(isinstance(term, Words) for term in tables.terms) else 36)


def _find_features(
    sheet: Sheet, working: Down, parameters: Parameters, width: int
) -> tuple[dict[str, str], str]:
    """The cell that gives each feature's column, and the one that says if any is not found."""
    names, columns = [term.name for term in parameters.terms], _columns(parameters.tables)
    headings = sheet.ref(_HEADER, 0, columns=width)
    found = working.take("Batch: headings with this name", max(1, len(names)))
    places = working.take("Batch: column", len(names))
    for i, name in enumerate(names):
        same = f"EXACT(LOWER(TRIM({headings})),LOWER(TRIM(INDEX(features,{i + 1}))))"
        found.put(i, Formula(f"SUMPRODUCT(--{same})", 1))
        place = f"MAX(1,SUMPRODUCT(MAX({same}*(COLUMN({headings})-MIN(COLUMN({headings}))+1))))"
        places.put(i, Formula(place, columns.index(name) + 1))
    message = constant("")
    if names:
        absent = f'"No column is headed "&INDEX(features,MATCH(0,{found},0))&"."'
        twice = f'"Two columns are headed "&INDEX(features,MATCH(MAX({found}),{found},0))&"."'
        message = Formula(f'IF(MIN({found})=0,{absent},IF(MAX({found})>1,{twice},""))', "")
    problem = working.take("Batch: problem").put(0, message)
    return {name: places[i] for i, name in enumerate(names)}, problem


def _room_for_words(parameters: Parameters, cases: Sequence[Case]) -> int:
    texts = [case.cells[term.name] for term in parameters.texts for case in cases]
    longest = max(map(len, words_of(texts)), default=0)
    return min(limits.CLASSIFY_WORDS, max(limits.BATCH_WORDS, longest))


def _warning(inputs: int, heading_problem: str) -> Formula:
    """Why some or all rows have no prediction."""

    def rows_of(column: int) -> str:
        return f"${xl_col_to_name(column)}${_HEADER + 2}:${xl_col_to_name(column)}${_SHEET_ROWS}"

    prepared = f"COUNTA({rows_of(inputs)})"
    below = (
        f"COUNTA(INDEX({rows_of(0)},{prepared}+1):${xl_col_to_name(inputs - 1)}${_SHEET_ROWS})>0"
    )
    overflow = constant("Rows below the last ready row have no prediction. Copy that row down.")
    warning = choose(below, False, overflow, constant(""))
    warning = choose(f'{heading_problem}=""', True, warning, Formula(heading_problem, ""))
    return choose('problem=""', True, warning, Formula("problem", ""))
