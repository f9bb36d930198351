"""The evidence and the answer: in a row as on the slides, or as a form that runs down a column."""

import math
from collections import defaultdict
from dataclasses import replace

from xlsxwriter.utility import xl_rowcol_to_cell

from nbsql.model.derived import DerivedTables
from nbsql.workbook import styles
from nbsql.workbook.evidence import own_terms
from nbsql.workbook.formulas import DASH, choose, constant, joined
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.matching import remark
from nbsql.workbook.live.reasons import Pulls, ranking, weigh
from nbsql.workbook.live.strip import steps
from nbsql.workbook.sheets.classes import class_name
from nbsql.workbook.sheets.classify_view import View, is_turned
from nbsql.workbook.sheets.inputs import guide, input_style

_REASONS = 3
_BAR, _BLOCK = 16, "█"
# The longest bar stands for at least these log odds, so that weak evidence looks weak.
_LEAST_SCALE = 0.5
_FORM = _REASONS + 2
"""How far the form's first input lies below the first free row."""


def places(tables: DerivedTables, row: int) -> dict[str, tuple[int, int]]:
    """Where each input is typed, for a block that starts at this row."""
    turned = is_turned(tables)
    return {
        each.name: (row + _FORM + i, 1) if turned else (row + 1, 1 + i)
        for i, each in enumerate(tables.inputs)
    }


def write_row(view: View, row: int) -> int:
    sheet, tables = view.sheet, view.tables
    sheet.put_header(row, [None, *(each.name for each in tables.inputs), tables.settings.target])
    sheet.put(row + 1, 0, "Evidence", styles.KEY_LABEL)
    _write_inputs(view, row, columns=max(1, len(tables.inputs)))
    sheet.put(row + 1, len(tables.inputs) + 1, "?", styles.CELL)
    for column, flag in enumerate(_flags(view), 1):
        sheet.write(row + 2, column, flag, styles.FLAG)
        sheet.sizes.widen(column, 15)
    sheet.sizes.heighten(row + 2, 36 if view.parameters.texts else 25)
    _write_result(view, row + 3, row + 4)
    return row + 5


def write_form(view: View, row: int) -> int:
    """The answer and its reasons stay in view while the form scrolls below them."""
    sheet, inputs, top = view.sheet, view.tables.inputs, row + _FORM
    pulls = weigh(view.working, view.answer)
    rival = view.answer.if_chosen(class_name(view.tables, pulls.rival))
    _write_result(view, row - 1, top - 2)
    sheet.put_row(row - 1, 3, [None, None], styles.ANSWER)
    _write_reasons(view, row, pulls, rival)
    sides = joined("◄ {}", rival), joined("{} ►", view.answer.prediction)
    sheet.put_header(top - 1, ["Feature, most telling first", "Evidence", *sides, "Note"])
    view.make_room_for_any_class(top - 1, range(2, 4), "◄ {}")
    _write_inputs(view, row, rows=len(inputs))
    for at, (each, bars, flag) in enumerate(
        zip(inputs, _bars(view, pulls), _flags(view), strict=True), top
    ):
        sheet.put(at, 0, each.name, styles.LABEL)
        sheet.write(at, 2, bars[0], styles.AGAINST)
        sheet.write(at, 3, bars[1], styles.FOR)
        sheet.write(at, 4, flag, styles.REMARK)
    for column in range(1, 5):
        sheet.sizes.widen(column, 24)
    sheet.xlsx.freeze_panes(top, 0)
    return top + len(inputs) + 1


def _write_inputs(view: View, row: int, rows: int = 1, columns: int = 1) -> None:
    sheet, at = view.sheet, places(view.tables, row)
    for each in view.tables.inputs:
        cell, (down, across) = view.case.cells[each.name], at[each.name]
        if each.read_as == "text":
            sheet.write(down, across, cell, input_style(each))
            sheet.sizes.widen(across, 36)
            sheet.sizes.make_room(down, across, "room for a sentence or two " * 3)
        else:
            sheet.put(down, across, cell, input_style(each, cell))
        if each.read_as == "label" and (tally := view.parameters.tallies.get(each.name)):
            longest = max(tally.term.values, key=len)  # type: ignore[union-attr]
            sheet.sizes.widen(across, min(36, len(longest) + 4))
        guide(sheet, down, across, each, view.parameters)
    first = next(iter(at.values()), (row + 1, 1))
    sheet.book.define("evidence", sheet.ref(*first, rows, columns))
    sheet.xlsx.set_selection(*first, *first)


def _flags(view: View) -> list[Formula]:
    """For each input, why it is not used as it stands."""
    flags, row = [], view.answer.row
    for name, terms in own_terms(view.tables).items():
        states = [view.state(term) for term in terms]
        states += [row.quantities[name].state] if name in row.quantities else []
        texts, results = ",".join(state.text for state in states), (s.whole for s in states)
        flags.append(
            remark(Formula(f"MIN(0,{texts})", min(0, *results))) if states else constant("")
        )
    return flags


def _write_result(view: View, row: int, message_row: int) -> None:
    sheet, answer = view.sheet, view.answer
    sheet.put(row, 0, "Result", styles.ANSWER_LABEL)
    sheet.sizes.heighten(row, 24)
    view.make_room_for_any_class(row, range(1, 2))
    sheet.book.define("prediction", sheet.put(row, 1, answer.prediction, styles.ANSWER))
    share = answer.if_chosen(answer.confidence, constant(DASH))
    sheet.put(row, 2, share, replace(styles.ANSWER, num_format=styles.PERCENT.num_format))
    sheet.mark_near_certainty(xl_rowcol_to_cell(row, 2))

    note = view.aside("note", answer.note)
    if view.live:
        note = choose(f'{note.text}=""', not note.result, view.live.notice, note)
    sheet.note(message_row, choose('problem=""', True, note, Formula("problem", "")), styles.NOTICE)
    sheet.book.define("message", sheet.ref(message_row, 0))
    unanswered = f'={xl_rowcol_to_cell(row, 1, True, True)}=""'
    sheet.highlight(xl_rowcol_to_cell(message_row, 0), unanswered, font_color=styles.RED, bold=True)


def _write_reasons(view: View, row: int, pulls: Pulls, rival: Formula) -> None:
    sheet = view.sheet
    why = view.answer.if_chosen(joined("Why, rather than {}", rival))
    for at, place in enumerate(ranking(view.working, "reason", pulls.each, _REASONS), row):
        sheet.put(at, 0, why if at == row else None, styles.KEY_LABEL)
        sheet.put_across(at, 1, 3, pulls.reason(place), styles.PHRASE)
        pull = pulls.at(place)
        times = Formula(f"EXP({pull.text})", math.exp(min(pull.number, 7)))
        times = choose(f"{pull.text}<7", pull.number < 7, times, constant("over 1000× the odds"))
        sheet.write(
            at, 4, choose(f"{pull.text}>0", pull.number > 0, times, constant("")), styles.TIMES
        )
    sheet.book.define("reasons", sheet.ref(row, 1, rows=_REASONS))


def _bars(view: View, pulls: Pulls) -> list[tuple[Formula, Formula]]:
    """Each input's pull against and for the prediction. A pair's is shared by its two columns."""
    shares: dict[str, list[Formula]] = defaultdict(list)
    for term, pull in zip(view.parameters.terms, pulls.each, strict=True):
        for name in (columns := term.columns):
            shares[name].append(Formula(f"{pull.text}/{len(columns)}", pull.number / len(columns)))
    sums = [
        Formula("+".join(each.text for each in parts), sum(each.number for each in parts))
        for parts in (shares[each.name] for each in view.tables.inputs)
    ]
    cells, totals = steps(view.working, "pull of each input", sums)
    longest = max(_LEAST_SCALE, *(abs(total.number) for total in totals))
    scale = view.aside(
        "longest bar", Formula(f"MAX({_LEAST_SCALE},MAX({cells}),-MIN({cells}))", longest)
    )

    def bar(total: Formula, sign: int) -> Formula:
        blocks = math.floor(max(0, sign * total.number) / longest * _BAR + 0.5)
        length = f"ROUND(MAX(0,{sign}*{total.text})/{scale.text}*{_BAR},0)"
        return Formula(f'REPT("{_BLOCK}",{length})', _BLOCK * blocks)

    return [(bar(total, -1), bar(total, 1)) for total in totals]
