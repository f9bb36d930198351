"""The Batch sheet: every row of a pasted table gets a prediction, a reason, posteriors and a rank.

The answers stand at the left of the table, and the working cells are hidden far to its right.
Formulas reach a row's cells by position, through whole columns. A reference to a single cell would
follow that cell when it is cut and pasted, and then answer for another row.
"""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import replace

from xlsxwriter.utility import xl_rowcol_to_cell

from nbsql.model.derived import DerivedTables
from nbsql.workbook import limits, styles
from nbsql.workbook.contents import Case, tokens_of
from nbsql.workbook.formulas import (
    BLANK,
    RANKED_DECIMALS,
    WorkingRow,
    WorkingSheet,
    choose,
    constant,
    first_message,
    is_number,
    joined,
)
from nbsql.workbook.grid import Formula, Sheet, Value, column_name
from nbsql.workbook.live.cells import lower, lowered, squeezed
from nbsql.workbook.live.encoding import encode_row
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.reasons import find_reasons
from nbsql.workbook.live.scoring import Answer, calculate
from nbsql.workbook.sheets.inputs import HEADER, input_style
from nbsql.workbook.styles import Style

_FIRST_POSTERIOR = 3
_ANSWER_STYLES = (styles.key(styles.TEXT), styles.PHRASE, styles.REMARK)


def write_batch(
    sheet: Sheet, parameters: Parameters, cases: Sequence[Case], *, brief: bool
) -> None:
    """Write a row for each case, and empty ones to paste into. `brief` is for a lecture."""
    tables, many = parameters.tables, limits.has_many_classes(parameters.tables)
    shares = [*tables.classes.posterior_columns, *["confidence"] * many]
    answers = ["predicted", "top reason", "note", *shares, *["rank"] * (not brief)]
    looks = [*_ANSWER_STYLES, *[styles.PERCENT] * len(shares)]
    names = _table_columns(tables, None if brief or not cases else cases[0])
    table = range(len(answers), len(answers) + len(names) + limits.SPARE_COLUMNS)
    sheet.book.define("pasted", f"{sheet.name}!{_whole_columns(table[0], table[-1])}")
    sheet.put_row(HEADER, 0, answers, styles.unlocked(styles.HEADER))
    cell_looks = _write_headings(sheet, tables, names, table.start, cases[0].cells if cases else {})
    columns, absent, notices = _find_inputs(parameters.working, tables, names, len(table))
    empty = _empty_column(parameters, columns, cases)
    room = {
        name: _room_for_words(parameters, name, cases, brief) for name in parameters.text_columns
    }

    def write_row(index: int) -> int:
        row, case = HEADER + 1 + index, cases[index] if index < len(cases) else None
        cells = [case.cells.get(name) if case else None for name in names]
        if case and all(cell in (None, "") for cell in cells):
            # An empty row gets no prediction, so a row of gaps needs a mark.
            cells[names.index(tables.settings.target)] = "?"
        for column, cell, look in zip(table, cells, cell_looks, strict=False):
            sheet.put(row, column, cell, look)
        hidden = WorkingRow(sheet, row, table.stop, None if index else HEADER)
        size = sum(cell not in (None, "") for cell in cells)
        filled = hidden.step("filled cells", Formula("COUNTA(INDEX(pasted,ROW(),0))", size))
        at = hidden.step("row", choose(filled > 0, Formula("ROW()", row + 1), constant(1)))
        sources = {name: f"INDEX(pasted,{at},{column})" for name, column in columns.items()}
        read = encode_row(hidden, parameters, sources, case.cells if case else {}, room)
        answer = calculate(hidden, read, f'{filled}>0,problem="",{absent}=""', case)
        reasons = find_reasons(hidden, answer).strongest(hidden, 1)
        results = [answer.prediction, reasons[0][0] if reasons else BLANK, answer.note]
        results += [*answer.posteriors, *[answer.confidence] * many]
        for column, result in enumerate(results):
            _show(hidden, column, result, looks[column])
        if not brief:
            key = hidden.step("ranked by", _rank_key(answer))
            keys = _whole_columns(hidden.column - 1)
            rank = Formula(f'IF({key}="","",RANK({key},{keys}))', "")
            if key.result != "":
                unranked.append((replace(hidden), rank, key.number))
            _show(hidden, len(results), rank, styles.WHOLE)
        return hidden.column

    unranked: list[tuple[WorkingRow, Formula, float]] = []
    end = write_row(0)
    limits.check_width(end)
    rows = _row_count(end - len(table), len(cases), brief)
    written = max(1, len(cases))
    for index in range(1, written):
        write_row(index)
    if rows > written:
        with sheet.filling_down(range(HEADER + 1 + written, HEADER + 1 + rows)):
            write_row(written)
    # A rank's result is known only once every row is scored.
    ascending = sorted(key for *_, key in unranked)
    for hidden, rank, key in unranked:
        above = len(ascending) - bisect(ascending, key)
        _show(hidden, len(answers) - 1, replace(rank, result=above + 1), styles.WHOLE)

    first = "the surest prediction"
    if tables.classes.positive is not None:
        first = f"the likeliest to be {tables.classes.labels[tables.classes.positive]}"
    sheet.open_with(
        "Batch",
        f"Clear any old rows, and paste a table with its headings at cell "
        f"{xl_rowcol_to_cell(HEADER, table.start)}. Its columns are found by name, in any order. "
        f"{rows:,} rows are ready; for more, copy the whole last row down first."
        + f" The model reads the yellow columns. Rank 1 is {first}." * (not brief)
        + "".join(f" '{name}' may have {words} words." for name, words in room.items())
        + " Every class's posterior is in the hidden columns before confidence." * many,
    )
    printed = min(rows, max(len(cases), limits.PRINTED_ROWS))
    sheet.note(2, _warning(table, absent, notices, printed, empty), styles.NOTICE)
    sheet.book.define("batch", sheet.ref(HEADER, table.start))
    sheet.printed_rows = HEADER + 1 + printed
    for column, width in enumerate((min(54, max(map(len, tables.classes.labels)) + 4), 32, 28)):
        sheet.sizes.widen(column, width)
    sheet.sizes.hidden.append(range(table.stop, end))
    if many:
        sheet.sizes.hidden.append(range(_FIRST_POSTERIOR, _FIRST_POSTERIOR + len(shares) - 1))
    # The filter spans the spare columns too, so that sorting keeps a wider table's rows whole.
    sheet.xlsx.autofilter(HEADER, 0, HEADER + rows, table[-1])
    sheet.allowed += ["sort", "autofilter"]
    sheet.xlsx.freeze_panes(HEADER + 1, 1)
    sheet.xlsx.set_selection(HEADER, table.start, HEADER, table.start)
    sheet.xlsx.repeat_rows(HEADER)
    sheet.xlsx.repeat_columns(0)


def _whole_columns(first: int, last: int | None = None) -> str:
    return f"${column_name(first)}:${column_name(last or first)}"


def _show(hidden: WorkingRow, column: int, result: Formula, look: Style) -> None:
    """Keep an answer in a working cell, and show it in a cell that may be sorted or moved."""
    hidden.step("answer", result)
    shown = Formula(f"INDEX({_whole_columns(hidden.column - 1)},ROW())", result.result)
    hidden.sheet.write(hidden.row, column, shown, styles.unlocked(look))


def _rank_key(answer: Answer) -> Formula:
    """What a row is ranked by: the positive class's log odds, or else its confidence."""
    positive, scored = (
        answer.row.parameters.tables.classes.positive,
        is_number(answer.posteriors[0]),
    )
    if positive is None:
        text, key = f"MAX({answer.posteriors})", max(answer.posteriors.results) or 0
    else:
        ours, theirs = answer.logs[positive], answer.logs[1 - positive]
        text, key = f"{ours}-{theirs}", scored.result and ours.number - theirs.number
    return choose(scored, Formula(f"ROUND({text},{RANKED_DECIMALS})", round(key, RANKED_DECIMALS)))


def _table_columns(tables: DerivedTables, case: Case | None) -> list[str]:
    """The columns of the evidence, or else of the training table, and the target."""
    trained = [role.feature for role in tables.roles]
    weight = [tables.settings.weight] if tables.settings.weight else []
    own = case.cells if case else [*trained, *(each.name for each in tables.inputs), *weight]
    return list(dict.fromkeys([*own, tables.settings.target]))


def _row_count(formulas: int, cases: int, brief: bool) -> int:
    """How many rows to write, given how many formulas each takes."""
    affordable = max(limits.FEWEST_READY_ROWS, limits.READY_FORMULAS // formulas)
    spare = min(limits.MOST_READY_ROWS, affordable)
    limits.check_batch(cases, min(limits.BATCH_ROWS, max(spare, limits.BATCH_FORMULAS // formulas)))
    return max(cases, limits.HANDOUT_ROWS if brief else spare)


def _write_headings(
    sheet: Sheet, tables: DerivedTables, names: list[str], left: int, first: Mapping[str, Value]
) -> list[Style]:
    """Write the table's headings, and return the style of each column's cells."""
    inputs, looks = {each.name: each for each in tables.inputs}, []
    for column, name in enumerate(names, left):
        used = inputs.get(name)
        look = styles.PASTED_HEADER if used else styles.UNUSED_HEADER
        sheet.put(HEADER, column, name, styles.unlocked(look))
        looks.append(input_style(used, first.get(name)) if used else styles.unlocked(styles.CELL))
        if used and used.read_as == "text":
            sheet.sizes.widen(column, 60)
    return looks


def _find_inputs(
    working: WorkingSheet, tables: DerivedTables, names: list[str], width: int
) -> tuple[dict[str, str], str, dict[str, str]]:
    """The cell with each input's column, the cell with a message if one is absent, and notices.

    Of two columns with one heading the first counts, since a narrower table that is pasted in
    leaves old headings at its right.
    """
    inputs, top = [each.name for each in tables.inputs], f"ROWS(Batch!$A$1:$A${HEADER + 1})"
    headings = working.take("Batch: heading", width).fill(
        Formula(lower(f'TRIM(IFERROR(INDEX(pasted,{top},{at})&"",""))'), lowered(squeezed(name)))
        for at, name in enumerate([*names, *[""] * (width - len(names))], 1)
    )
    firsts, lasts, doubled = (
        working.take(f"Batch: {label}", len(inputs))
        for label in ("first column", "last column", "cells under a second heading")
    )
    for i, name in enumerate(inputs):
        same = f"EXACT({headings},{lower(f'TRIM(INDEX(inputs,{i + 1}))')})"
        at = names.index(name) + 1
        firsts.put(i, Formula(f"IFERROR(MATCH(1,1*{same},0),0)", at, array=True))
        lasts.put(i, Formula(f"MAX({same}*{headings.positions})", at, array=True))
        again = f"IF({lasts[i]}>{firsts[i]},COUNTA(INDEX(pasted,0,{lasts[i]}))-1,0)"
        doubled.put(i, Formula(again, 0))
    absent, notices = {}, {}
    if inputs:
        absent[f"MIN({firsts})=0"] = f'"No column is headed "&INDEX(inputs,MATCH(0,{firsts},0))&"."'
        which = f"INDEX(inputs,MATCH(MAX({doubled}),{doubled},0))"
        notices[f"MAX({doubled})>0"] = f'"Two columns are headed "&{which}&". The first is used."'
    message = working.step("Batch: problem", first_message(absent)).text
    return {name: firsts[i].text for i, name in enumerate(inputs)}, message, notices


def _empty_column(
    parameters: Parameters, columns: Mapping[str, str], cases: Sequence[Case]
) -> Formula:
    """A notice about an input with no cells, as when a pasted table leaves its old heading bare."""
    if not columns:
        return BLANK
    counts = {name: sum(case.cells[name] not in (None, "") for case in cases) for name in columns}
    texts = (f"COUNTA(INDEX(pasted,0,MAX(1,{column})))-1" for column in columns.values())
    cells = parameters.working.steps("Batch: filled cells", map(Formula, texts, counts.values()))
    fewest = min(counts, key=counts.__getitem__)
    name = Formula(f"INDEX(inputs,MATCH(0,{cells},0))", fewest)
    holds = f"AND(MIN({cells})=0,MAX({cells})>0)", any(counts.values()) and not counts[fewest]
    return choose(Formula(*holds), joined("The column {} is empty.", name))


def _room_for_words(parameters: Parameters, column: str, cases: Sequence[Case], brief: bool) -> int:
    """The most words that a text may have: enough for the evidence, and for most texts."""
    usual, most = limits.HANDOUT_WORDS if brief else limits.BATCH_WORDS, limits.CLASSIFY_WORDS
    texts = tokens_of([case.cells[column] for case in cases]) if cases else []
    longest = max(map(len, texts), default=0)
    if parameters.is_short(column):
        uses = min(term.n.sum() for term in parameters.text_columns[column])
        usual = min(usual, 10 + round(4 * uses / parameters.tables.classes.n.sum()))
        characters = max((len(" ".join(words)) for words in texts), default=0)
        longest = max(longest, characters // limits.CHARACTERS_A_WORD + 1)
    return min(most, max(usual, longest))


def _warning(
    table: range, absent: str, notices: Mapping[str, str], printed: int, empty: Formula
) -> Formula:
    """Why some or all rows have no prediction, or will not print."""

    def cells_from(row: int) -> str:
        top = f"ROWS($A$1:$A${HEADER + 1})+{row}"
        return f"COUNTA(INDEX(pasted,{top},1):INDEX(pasted,ROWS(pasted),{len(table)}))"

    warning = first_message(
        {
            'problem<>""': "problem",
            f'{absent}<>""': absent,
            f"{cells_from(1)}>SUM({_whole_columns(table.stop)})": (
                '"Some rows have no formulas, and so no prediction. Clear them, copy a whole '
                'ready row there, and fill them in again."'
            ),
            **notices,
            f"{cells_from(printed + 1)}>0": (
                f'"The first {printed:,} rows print. For more, print a selection."'
            ),
        }
    )
    return choose(Formula(f'{warning}=""', True), empty, warning)
