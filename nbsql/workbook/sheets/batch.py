"""The Batch sheet: a pasted table gets a prediction, its top reason and posteriors on every row.

The answers stand at the left. The working cells are hidden far to the right of the table.
"""

from collections.abc import Sequence

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from nbsql.model.derived import DerivedTables
from nbsql.workbook import limits, styles
from nbsql.workbook.evidence import Case, words_of
from nbsql.workbook.formulas import constant
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.calculation import calculate
from nbsql.workbook.live.matching import lower
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.reasons import weigh
from nbsql.workbook.live.rows import read_row
from nbsql.workbook.live.strip import Across, Down
from nbsql.workbook.sheets import pasting
from nbsql.workbook.sheets.classify_view import has_many_classes
from nbsql.workbook.sheets.inputs import input_style
from nbsql.workbook.sheets.pasting import HEADER

_PREDICTED, _REASON, _NOTE, _SHARES = range(4)


def write_batch(
    sheet: Sheet, working: Down, parameters: Parameters, cases: Sequence[Case], *, brief: bool
) -> None:
    """`brief` keeps the sheet to a page, for a handout."""
    tables, names = parameters.tables, _columns(parameters.tables)
    many, classes = has_many_classes(tables), len(tables.classes.labels)
    left = _SHARES + classes + many
    room = range(left, left + len(names) + limits.SPARE_COLUMNS)
    _write_headings(sheet, tables, names, left)
    places, heading_problem = _find_inputs(sheet, working, tables, room)
    words = limits.HANDOUT_WORDS if brief else _room_for_words(parameters, cases)
    inputs = {each.name: each for each in tables.inputs}
    first = cases[0].cells if cases else {}
    unused = styles.unlocked(styles.TEXT)
    looks = [input_style(inputs[n], first.get(n)) if n in inputs else unused for n in names]

    def write_row(index: int) -> int:
        row, case = HEADER + 1 + index, cases[index] if index < len(cases) else None
        cells = [case.cells.get(name) if case else None for name in names]
        if case and all(cell in (None, "") for cell in cells):
            # An empty row gets no prediction, so a row of gaps needs a mark.
            cells[-1] = "?"
        for column, cell, look in zip(room, cells, looks, strict=False):
            sheet.put(row, column, cell, look)
        table = xl_range(row, left, row, room[-1])
        sources = {name: f"INDEX({table},{place})" for name, place in places.items()}
        strip = Across(sheet, row, room.stop, None if index else HEADER)
        read = read_row(strip, parameters, sources, case.cells if case else {}, words)
        answer = calculate(strip, read, f'COUNTA({table})>0,problem="",{heading_problem}=""', case)
        sheet.put(row, _PREDICTED, answer.prediction, styles.key(styles.TEXT))
        sheet.write(row, _REASON, weigh(strip, answer).strongest(strip), styles.PHRASE)
        sheet.write(row, _NOTE, answer.note, styles.REMARK)
        sheet.put_row(
            row, _SHARES, [*answer.posteriors, *[answer.confidence] * many], styles.PERCENT
        )
        return strip.column

    end = write_row(0)
    pasting.check_width(end)
    rows = _row_count(end - len(room), len(cases), brief)
    filled = max(1, len(cases))
    for index in range(1, filled):
        write_row(index)
    if rows > filled:
        with sheet.filling_down(range(HEADER + 1 + filled, HEADER + 1 + rows)):
            write_row(filled)

    sheet.open_with(
        "Batch",
        f"Paste a table, headings included, at cell {xl_rowcol_to_cell(HEADER, left)}. Its columns "
        f"are found by name, in any order. {rows:,} rows are ready; for more, copy the whole last "
        "row down first."
        + f" A text may have {words} words." * bool(parameters.texts)
        + " Every class's posterior is in the hidden columns before confidence." * many,
    )
    sheet.book.define("batch", sheet.ref(HEADER, left))
    printed = min(rows, max(len(cases), limits.PRINTED_ROWS))
    _write_warnings(sheet, room, heading_problem, printed)
    sheet.print_only(HEADER + 1 + printed)
    sheet.sizes.hidden.append(range(room.stop, end))
    if many:
        sheet.sizes.hidden.append(range(_SHARES, _SHARES + classes))
    sheet.takes_rows = True
    sheet.xlsx.freeze_panes(HEADER + 1, 1)
    sheet.xlsx.set_selection(HEADER, left, HEADER, left)
    sheet.xlsx.repeat_rows(HEADER)
    sheet.xlsx.repeat_columns(0)


def _columns(tables: DerivedTables) -> list[str]:
    """The training table's columns, so that another like it covers their headings."""
    made = {term.name for term in tables.terms if term.columns != (term.name,)}
    firsts = {term.name: term.columns[0] for term in tables.terms}
    own = (firsts[r.feature] if r.feature in made else r.feature for r in tables.roles)
    inputs = (each.name for each in tables.inputs)
    weight = [tables.settings.weight] if tables.settings.weight else []
    return list(dict.fromkeys([*own, *inputs, *weight, tables.settings.target]))


def _row_count(formulas: int, cases: int, brief: bool) -> int:
    """How many rows to write, given how many formulas each takes."""
    affordable = max(limits.FEWEST_READY_ROWS, limits.READY_FORMULAS // formulas)
    spare = min(limits.MOST_READY_ROWS, affordable)
    limits.check_batch(cases, min(limits.BATCH_ROWS, max(spare, limits.BATCH_FORMULAS // formulas)))
    return max(cases, limits.HANDOUT_ROWS if brief else spare)


def _write_headings(sheet: Sheet, tables: DerivedTables, names: list[str], left: int) -> None:
    labels, inputs = tables.classes.labels, {each.name: each for each in tables.inputs}
    shares = [*(f"p_{label}" for label in labels), *["confidence"] * has_many_classes(tables)]
    sheet.put_row(HEADER, 0, ["predicted", "top reason", "note", *shares], styles.HEADER)
    sheet.sizes.widen(_PREDICTED, min(54, max(map(len, labels)) + 4))
    sheet.sizes.widen(_REASON, 32)
    sheet.sizes.widen(_NOTE, 28)
    for column, name in enumerate(names, left):
        look = styles.PASTED_HEADER if name in inputs else styles.UNUSED_HEADER
        sheet.put(HEADER, column, name, styles.unlocked(look))
        if name in inputs and inputs[name].read_as == "text":
            sheet.sizes.widen(column, 60)


def _find_inputs(
    sheet: Sheet, working: Down, tables: DerivedTables, room: range
) -> tuple[dict[str, str], str]:
    """The cell that gives each input's column, and the one that says if any is not found."""
    names, columns = [each.name for each in tables.inputs], _columns(tables)
    headings = sheet.ref(HEADER, room.start, columns=len(room))
    wanted = working.take("Batch: heading", len(names)).fill(names)
    found = working.take("Batch: headings with this name", len(names))
    places = working.take("Batch: column", len(names))
    for i, name in enumerate(names):
        same = f"EXACT({lower(f'TRIM({headings})')},{lower(f'TRIM({wanted[i]})')})"
        found.put(i, Formula(f"SUMPRODUCT(--{same})", 1))
        place = f"MAX(1,SUMPRODUCT(MAX({same}*(COLUMN({headings})-MIN(COLUMN({headings}))+1))))"
        places.put(i, Formula(place, columns.index(name) + 1))
    message = constant("")
    if names:
        absent = f'"No column is headed "&INDEX({wanted},MATCH(0,{found},0))&"."'
        twice = f'"Two columns are headed "&INDEX({wanted},MATCH(MAX({found}),{found},0))&"."'
        message = Formula(f'IF(MIN({found})=0,{absent},IF(MAX({found})>1,{twice},""))', "")
    problem = working.take("Batch: problem").put(0, message)
    return {name: places[i] for i, name in enumerate(names)}, problem


def _room_for_words(parameters: Parameters, cases: Sequence[Case]) -> int:
    texts = [case.cells[term.column] for term in parameters.texts for case in cases]
    longest = max(map(len, words_of(texts)), default=0) if texts else 0
    return min(limits.CLASSIFY_WORDS, max(limits.BATCH_WORDS, longest))


def _write_warnings(sheet: Sheet, room: range, heading_problem: str, printed: int) -> None:
    """Why some or all rows have no prediction, or will not print."""
    prepared = f"COUNTA({pasting.column_below(_PREDICTED)})"
    warnings = {
        'problem<>""': Formula("problem", ""),
        f'{heading_problem}<>""': Formula(heading_problem, ""),
        pasting.has_rows_past(prepared, room): constant(
            "Rows below the last ready row have no prediction. Copy that row down."
        ),
        pasting.has_rows_past(str(printed), room): constant(
            f"The first {printed:,} rows print. For more, select them and print the selection."
        ),
    }
    sheet.note(2, pasting.first_that_holds(warnings), styles.NOTICE)
