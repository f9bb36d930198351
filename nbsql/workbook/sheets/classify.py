"""The Classify sheet, which follows one row of evidence from counts to percentage, and Costs.

The evidence stands in a row as on the slides or, with many features, runs down a form.
"""

import math
from dataclasses import replace

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from nbsql.model.derived import DerivedTables, Input
from nbsql.model.terms import Words
from nbsql.workbook import limits, styles
from nbsql.workbook.contents import SKIP, Case, Handout, counts_gaps, own_terms
from nbsql.workbook.formulas import BLANK, DASHED, choose, constant, joined
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.cells import remark
from nbsql.workbook.live.encoding import encode_row
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.reasons import Reasons, by_column, find_reasons
from nbsql.workbook.live.scoring import calculate
from nbsql.workbook.live.training import LiveRows
from nbsql.workbook.sheets.calculation import View, factor_row, write_calculation, write_table
from nbsql.workbook.sheets.inputs import accept_amount, accept_share, guide, input_style
from nbsql.workbook.sheets.words import write_factors, write_word_lists

_REASONS = 3
_BAR, _BLOCK = 16, "█"
# The longest bar stands for at least these log odds, so that weak evidence looks weak.
_LEAST_SCALE = 0.5
_FORM = _REASONS + 2
"""How far the form's first input lies below the first free row."""


def write_classify(
    sheet: Sheet, parameters: Parameters, case: Case, live: LiveRows | None, handout: Handout | None
) -> View:
    """Write the evidence and the answer, the calculation, the priors and each text's words."""
    tables, form = parameters.tables, limits.has_form(parameters.tables)
    how = "Change any yellow cell and the rest follows. A blank or ? " + (
        f"means not known, which is evidence too where training had gaps; {SKIP} leaves that out."
        if counts_gaps(tables)
        else "leaves that evidence out."
    )
    title = handout.title if handout else f"Predicting {tables.settings.target}"
    row = sheet.open_with(title, f"{handout.summary} {how}" if handout else how)
    slide = not form and bool(handout or not parameters.texts)
    if slide:
        row = _write_settings(sheet, row, parameters)
    sources = {name: sheet.ref(*at) for name, at in _input_cells(tables, row).items()}
    room = {
        name: limits.CLASSIFY_SHORT_WORDS if parameters.is_short(name) else limits.CLASSIFY_WORDS
        for name in parameters.text_columns
    }
    read = encode_row(parameters.working, parameters, sources, case.cells, room)
    answer = calculate(parameters.working, read, 'problem=""', case)
    view = View(sheet, answer, live, handout)
    row = _write_form(view, row) if form else _write_row(view, row, with_reasons=not slide)
    if not slide:
        row = _write_settings(sheet, row, parameters)
    if not form:
        row = write_table(view, row)

    factors = []
    for term in parameters.factors:
        if isinstance(term, Words):
            row, lines = write_factors(view, row, term)
            factors += lines
        else:
            factors.append(factor_row(view, term))
    row = write_calculation(view, row, factors)
    for heading, sentences in handout.notes.items() if handout else ():
        sheet.heading(row, heading)
        for at, sentence in enumerate(sentences, row + 1):
            sheet.note(at, sentence, styles.SENTENCE)
        row += len(sentences) + 2
    sheet.xlsx.repeat_columns(0)
    write_word_lists(view, row if has_priors_sheet(tables) else write_priors(view, sheet, row))
    return view


def has_priors_sheet(tables: DerivedTables) -> bool:
    """Whether the classes are too many to list on Classify."""
    return len(tables.classes.labels) > limits.CLASSES_LISTED


def _input_cells(tables: DerivedTables, row: int) -> dict[str, tuple[int, int]]:
    """The row and column of each input, for a block that starts at this row."""
    form = limits.has_form(tables)
    return {
        each.name: (row + _FORM + i, 1) if form else (row + 1, 1 + i)
        for i, each in enumerate(tables.inputs)
    }


def _write_row(view: View, row: int, *, with_reasons: bool) -> int:
    """Write the evidence in a row, and the answer below it. Return the next free row."""
    sheet, tables = view.sheet, view.tables
    sheet.put_header(row, [None, *map(_input_name, tables.inputs), tables.settings.target])
    sheet.put(row + 1, 0, "Evidence", styles.KEY_LABEL)
    _write_inputs(view, row, columns=max(1, len(tables.inputs)))
    sheet.put(row + 1, len(tables.inputs) + 1, "?", styles.CELL)
    for column, flag in enumerate(_flags(view), 1):
        sheet.write(row + 2, column, flag, styles.FLAG)
        sheet.sizes.widen(column, 15)
    sheet.sizes.heighten(row + 2, 25)
    end = row + 4 + _REASONS * with_reasons
    _write_result(view, row + 3, end)
    if with_reasons:
        _write_reasons(view, row + 4, find_reasons(view.working, view.answer), span=1)
    return end + 1


def _write_form(view: View, row: int) -> int:
    """Write the answer and its reasons, which stay in view, and the form that scrolls below."""
    sheet, inputs, top = view.sheet, view.tables.inputs, row + _FORM
    reasons = find_reasons(view.working, view.answer)
    rival = view.answer.if_chosen(view.parameters.class_name(reasons.rival))
    _write_result(view, row - 1, top - 2)
    sheet.put_row(row - 1, 3, [None, None], styles.ANSWER)
    _write_reasons(view, row, reasons, span=3)
    sides = joined("◄ {}", rival), joined("{} ►", view.answer.prediction)
    sheet.put_header(top - 1, ["Feature, most telling first", "Evidence", *sides, "Note"])
    view.make_room_for_any_class(top - 1, range(2, 4), "◄ {}")
    _write_inputs(view, row, rows=len(inputs))
    lines = zip(inputs, _bars(view, reasons), _flags(view), strict=True)
    for at, (each, bars, flag) in enumerate(lines, top):
        sheet.put(at, 0, _input_name(each), styles.LABEL)
        sheet.write(at, 2, bars[0], styles.AGAINST)
        sheet.write(at, 3, bars[1], styles.FOR)
        sheet.write(at, 4, flag, styles.REMARK)
    for column in range(1, 5):
        sheet.sizes.widen(column, 24)
    sheet.xlsx.freeze_panes(top, 0)
    return top + len(inputs) + 1


def _input_name(column: Input) -> str:
    """A sheet has no time zones, so a time that had one in training is asked for in UTC."""
    return column.name + " (UTC)" * bool(column.format.zoned)


def _write_inputs(view: View, row: int, rows: int = 1, columns: int = 1) -> None:
    sheet, at = view.sheet, _input_cells(view.tables, row)
    for each in view.tables.inputs:
        cell, (down, across) = view.answer.row.entries[each.name].typed, at[each.name]
        if each.read_as == "text":
            sheet.write(down, across, cell, input_style(each))
            sheet.sizes.widen(across, 36 if view.handout else 48)
            sheet.sizes.make_room(down, across, "room for a sentence or two " * 3)
        else:
            sheet.put(down, across, cell, input_style(each, cell))
        if each.read_as == "label" and (block := view.parameters.blocks.get(each.name)):
            longest = max(block.term.values, key=len)  # type: ignore[union-attr]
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
        flags.append(remark(Formula(f"MIN(0,{texts})", min(0, *results))) if states else BLANK)
    return flags


def _write_result(view: View, row: int, message_row: int) -> None:
    sheet, answer = view.sheet, view.answer
    sheet.put(row, 0, "Result", styles.ANSWER_LABEL)
    sheet.sizes.heighten(row, 24)
    view.make_room_for_any_class(row, range(1, 2))
    sheet.book.define("prediction", sheet.put(row, 1, answer.prediction, styles.ANSWER))
    share = answer.if_chosen(answer.confidence, DASHED)
    sheet.put(row, 2, share, replace(styles.ANSWER, num_format=styles.PERCENT.num_format))
    sheet.mark_near_certainty(xl_rowcol_to_cell(row, 2))

    note = view.working.step("note", answer.note)
    if view.live:
        note = choose(Formula(f'{note}=""', not note.result), view.live.notice, note)
    note = choose(Formula('problem=""', True), note, Formula("problem", ""))
    sheet.note(message_row, note, styles.NOTICE)
    sheet.book.define("message", sheet.ref(message_row, 0))
    unanswered = f'={xl_rowcol_to_cell(row, 1, True, True)}=""'
    sheet.highlight(xl_rowcol_to_cell(message_row, 0), unanswered, font_color=styles.RED, bold=True)


def _write_reasons(view: View, row: int, reasons: Reasons, span: int) -> None:
    sheet, rival = view.sheet, view.parameters.class_name(reasons.rival)
    why = view.answer.if_chosen(joined("Why, rather than {}", rival))
    for at, (reason, odds) in enumerate(reasons.strongest(view.working, _REASONS), row):
        sheet.put(at, 0, why if at == row else None, styles.KEY_LABEL)
        sheet.put_across(at, 1, span, reason, styles.PHRASE)
        times = Formula(f"EXP({odds})", math.exp(min(odds.number, 7)))
        times = choose(odds < 7, times, constant("over 1000× the odds"))
        sheet.write(at, 1 + span, choose(odds > 0, times), styles.TIMES)
    sheet.book.define("reasons", sheet.ref(row, 1, rows=_REASONS))


def _bars(view: View, reasons: Reasons) -> list[tuple[Formula, Formula]]:
    """Each input's log odds as two bars, one against the prediction and one for it."""
    odds = by_column(view.parameters, reasons.by_term)
    totals = view.working.steps("log odds of each input", odds.values())
    longest = max(_LEAST_SCALE, *map(abs, totals.results))
    scale = Formula(f"MAX({_LEAST_SCALE},MAX({totals}),-MIN({totals}))", longest)
    scale = view.working.step("longest bar", scale)

    def bar(total: Formula, sign: int) -> Formula:
        blocks = math.floor(max(0, sign * total.number) / longest * _BAR + 0.5)
        length = f"ROUND(MAX(0,{sign}*{total})/{scale}*{_BAR},0)"
        return Formula(f'REPT("{_BLOCK}",{length})', _BLOCK * blocks)

    return [(bar(total, -1), bar(total, 1)) for total in totals]


def _write_settings(sheet: Sheet, row: int, parameters: Parameters) -> int:
    """Write those of alpha, the threshold and the minimum confidence that play a part."""
    tables = parameters.tables
    classes, settings, first = tables.classes, tables.settings, row
    smoothed = parameters.blocks or any(term.family.of_counts for term in parameters.curves)
    if tables.given or not smoothed:
        parameters.working.name_row("alpha", [settings.alpha * (not tables.given)])
    else:
        how = "added to every count"
        if parameters.alphas:
            how = "shared among the classes by their size"
        sheet.put(row, 0, f"Alpha, {how}", styles.KEY_LABEL)
        sheet.book.define("alpha", sheet.put(row, 1, settings.alpha, styles.INPUT))
        accept_amount(sheet, row, 1)
        row += 1
    positive = classes.labels[classes.positive or 0]
    for name, label, share in (
        ("threshold", f"Threshold: predict {positive} from", classes.threshold),
        ("min_confidence", "Minimum confidence", settings.min_confidence or None),
    ):
        if share is not None:
            sheet.put(row, 0, label, styles.KEY_LABEL)
            sheet.book.define(name, sheet.put(row, 1, share, styles.SHARE_INPUT))
            accept_share(sheet, row, 1)
            row += 1
    return row + (row > first)


def write_priors(view: View, sheet: Sheet, row: int) -> int:
    """Write each class's prior, and a cell to type another in. Return the next free row."""
    tables, classes = view.tables, view.tables.classes
    sheet.heading(row, "Priors" if view.shows_all else "Priors and posteriors of all the classes")
    sheet.note(
        row + 1,
        "To use another prior, type it in. The other classes share what is left, in proportion.",
    )
    headings = {
        "classes": tables.settings.target,
        "class_sizes": None if tables.given else "Rows",
        "given_priors": "Another prior" if classes.priors_given else "Given prior",
        "priors": "Prior",
        "offsets": None if classes.offsets is None else "Offset",
        "posteriors": None if view.shows_all else "Posterior",
    }
    at = {name: i for i, name in enumerate(name for name in headings if headings[name])}
    sheet.put_header(row + 2, [headings[name] for name in at])
    top, count = row + 3, len(classes.labels)
    parts = "exported_priors" if tables.given or classes.priors_given else "class_sizes"
    for row, label in enumerate(view.parameters.classes, top):
        c, prior = label.index, float(classes.priors[label.index])
        sheet.put(row, 0, classes.labels[c], styles.LABEL)
        given = sheet.put(row, at["given_priors"], None, styles.INPUT)
        if not tables.given:
            size = view.live.size(c) if view.live else classes.n[c]
            sheet.put(row, at["class_sizes"], size, styles.CELL)
        part = f"INDEX({parts},{label})"
        others = f"SUMPRODUCT({parts}*(1-ISNUMBER(given_priors)))"
        share = f"IF({part}=0,0,MAX(0,1-SUM(given_priors))*{part}/{others})"
        own = Formula(f"IF(ISNUMBER({given}),{given},{share})", prior)
        sheet.put(row, at["priors"], own, styles.DECIMAL)
        if classes.offsets is not None:
            sheet.put(row, at["offsets"], classes.offsets[c], styles.DECIMAL)
        if not view.shows_all:
            sheet.put(row, at["posteriors"], view.answer.posterior(label), styles.PERCENT)
    for name, column in at.items():
        sheet.book.define(name, sheet.ref(top, column, rows=count))
    sheet.mark_near_certainty(xl_range(top, at["priors"], row, at["priors"]), "0.00000")
    accept_share(sheet, top, at["given_priors"], rows=count)
    return top + count + 1


def write_costs(sheet: Sheet, tables: DerivedTables) -> None:
    """Write the Costs sheet, where each mistake's cost is an input."""
    labels, costs = tables.classes.labels, tables.classes.costs
    assert costs is not None
    row = sheet.open_with(
        "Costs",
        "The prediction is the class with the least expected cost. Changing a cost moves the "
        "prediction, never a posterior.",
    )
    sheet.put_header(row, ["Predicted", *(f"Actually {label}" for label in labels)])
    for predicted, label in enumerate(labels):
        sheet.put(row + 1 + predicted, 0, label, styles.KEY_LABEL)
        sheet.put_row(row + 1 + predicted, 1, costs[:, predicted], styles.INPUT)
    accept_amount(sheet, row + 1, 1, len(labels), len(labels))
    sheet.book.define("costs", sheet.ref(row + 1, 1, len(labels), len(labels)))
