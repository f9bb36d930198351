"""The Classify sheet: one row of evidence, followed from counts to percentage."""

from xlsxwriter.utility import xl_rowcol_to_cell

from nbsql.core.terms import Words
from nbsql.lectures import Lecture
from nbsql.workbook import limits, styles
from nbsql.workbook.evidence import Evidence
from nbsql.workbook.formulas import DASH, choose, constant
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.calculation import Source, calculate, whole
from nbsql.workbook.live.matching import REMARKS, State, remark
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.strip import Down
from nbsql.workbook.sheets import classify_words
from nbsql.workbook.sheets.classify_calculation import write_calculation
from nbsql.workbook.sheets.classify_priors import write_priors
from nbsql.workbook.sheets.classify_table import write_table
from nbsql.workbook.sheets.classify_view import View, classes_to_show, has_many_classes
from nbsql.workbook.sheets.data import write_lecture_notes
from nbsql.workbook.sheets.inputs import accept_amount, accept_share, guide_evidence, input_style

_HOW = "Change any yellow cell and the rest follows. A blank or ? leaves that evidence out."


def write_classify(
    sheet: Sheet, working: Down, parameters: Parameters, evidence: Evidence, lecture: Lecture | None
) -> None:
    tables = parameters.tables
    title = lecture.title if lecture else f"Naive Bayes: {tables.settings.target}"
    row = sheet.open_with(title, f"{lecture.summary} {_HOW}" if lecture else _HOW)
    row = _write_settings(sheet, row, parameters)

    names = [*(term.name for term in tables.terms), tables.settings.target]
    sheet.put_header(row, [None, *names])
    headings = {name: Formula(sheet.ref(row, i), name) for i, name in enumerate(names, 1)}
    cells = _write_evidence(sheet, row + 1, parameters, evidence)
    source = Source(cells, 'problem=""', limits.CLASSIFY_WORDS)
    answer = calculate(working, parameters, source, evidence.first)
    shown = classes_to_show(working, tables, answer)
    dictionary = lecture.options.get("vocabulary", ()) if lecture else ()
    view = View(sheet, working, parameters, evidence, answer, shown, headings, dictionary)
    _write_flags(view, row + 2)
    _write_result(view, row + 3)

    row, lines = write_table(view, row + 5)
    for term in parameters.texts:
        row, lines[term.name] = classify_words.write_vector(view, row, term)
    row = write_calculation(view, row, [line for term in tables.terms for line in lines[term.name]])
    if lecture:
        row = write_lecture_notes(sheet, row, lecture)
    # Whichever block is the longer goes last, so that the other is not lost below it.
    blocks = [write_priors, classify_words.write_word_lists]
    for block in reversed(blocks) if has_many_classes(tables) else blocks:
        row = block(view, row)

    sheet.widen(0, 30)
    for column in range(1, max(len(names), len(shown)) + 1):
        sheet.widen(column, 15)
    sheet.even_out(range(1, len(shown) + 1), 40 if len(shown) == 2 else 26)
    sheet.xlsx.repeat_columns(0)
    sheet.xlsx.activate()


def _write_settings(sheet: Sheet, row: int, parameters: Parameters) -> int:
    settings = parameters.tables.settings
    sheet.put(row, 0, "Alpha", styles.KEY_LABEL)
    sheet.book.define("alpha", sheet.put(row, 1, settings.alpha, styles.INPUT))
    accept_amount(sheet, row, 1)
    if settings.min_confidence:
        row += 1
        sheet.put(row, 0, "Minimum confidence", styles.KEY_LABEL)
        sheet.book.define(
            "min_confidence", sheet.put(row, 1, settings.min_confidence, styles.INPUT)
        )
        accept_share(sheet, row, 1)
    return row + 2


def _write_evidence(
    sheet: Sheet, row: int, parameters: Parameters, evidence: Evidence
) -> dict[str, str]:
    terms = parameters.tables.terms
    sheet.put(row, 0, "Evidence", styles.KEY_LABEL)
    cells = {}
    for column, term in enumerate(terms, 1):
        cell = evidence.first.cells[term.name]
        if isinstance(term, Words):
            sheet.write(row, column, cell, input_style(term))
            sheet.widen(column, 36)
            sheet.make_room(row, column, "room for a sentence or two " * 3)
        else:
            sheet.put(row, column, cell, input_style(term))
        guide_evidence(sheet, row, column, term, parameters.tallies)
        cells[term.name] = sheet.ref(row, column)
    sheet.put(row, len(terms) + 1, "?", styles.CELL)
    sheet.book.define("evidence", sheet.ref(row, 1, columns=max(1, len(terms))))
    sheet.xlsx.set_selection(row, 1, row, 1)
    return cells


def _write_flags(view: View, row: int) -> None:
    """Under each cell that cannot be used, the reason."""
    for column, term in enumerate(view.tables.terms, 1):
        state = view.state(term)
        reason = Formula(remark(state.text), REMARKS.get(State(min(whole(state), 0))))
        flag = choose(f"{state.text}<0", whole(state) < 0, reason, constant(""))
        view.sheet.write(row, column, flag, styles.FLAG)
    view.sheet.xlsx.set_row(row, 36 if view.parameters.texts else 25)


def _write_result(view: View, row: int) -> None:
    sheet, answer = view.sheet, view.answer
    choice = whole(answer.choice)
    posterior = Formula(
        f"INDEX({answer.posterior_cells},{answer.choice.text})",
        answer.posteriors[choice - 1].result,
    )
    sheet.put(row, 0, "Result", styles.KEY_LABEL)
    view.make_room_for_any_class(row, 1)
    sheet.book.define("prediction", sheet.put(row, 1, answer.prediction, styles.key(styles.TEXT)))
    shown = choose(f"{answer.choice.text}>0", choice, posterior, constant(DASH))
    sheet.put(row, 2, shown, styles.key(styles.PERCENT))
    sheet.mark_near_certainty(xl_rowcol_to_cell(row, 2))
    message = choose('problem=""', True, answer.note, Formula("problem", ""))
    sheet.note(row + 1, message, styles.WARNING)
    sheet.book.define("message", sheet.ref(row + 1, 0))
