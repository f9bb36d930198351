"""The Classify sheet: one row of evidence, followed from counts to percentage."""

from nbsql.model.terms import Words
from nbsql.workbook import limits, styles
from nbsql.workbook.contents import Handout
from nbsql.workbook.evidence import Case, counts_gaps
from nbsql.workbook.grid import Sheet
from nbsql.workbook.live.calculation import calculate
from nbsql.workbook.live.matching import SKIP
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.rows import read_row
from nbsql.workbook.live.strip import Down
from nbsql.workbook.live.training import LiveRows
from nbsql.workbook.sheets import classify_evidence as evidence
from nbsql.workbook.sheets import classify_words
from nbsql.workbook.sheets.classify_calculation import write_calculation
from nbsql.workbook.sheets.classify_factors import factor_row
from nbsql.workbook.sheets.classify_settings import write_priors, write_settings
from nbsql.workbook.sheets.classify_table import write_table
from nbsql.workbook.sheets.classify_view import View, is_turned


def write_classify(
    sheet: Sheet,
    working: Down,
    parameters: Parameters,
    case: Case,
    live: LiveRows | None,
    handout: Handout | None,
) -> View:
    tables, turned = parameters.tables, is_turned(parameters.tables)
    how = "Change any yellow cell and the rest follows. A blank or ? " + (
        f"means not known, which is evidence too where training had gaps; {SKIP} leaves that out."
        if counts_gaps(tables)
        else "leaves that evidence out."
    )
    title = handout.title if handout else f"Predicting {tables.settings.target}"
    row = sheet.open_with(title, f"{handout.summary} {how}" if handout else how)
    if not turned:
        row = write_settings(sheet, working, row, tables)
    places = evidence.places(tables, row)
    sources = {name: sheet.ref(*place) for name, place in places.items()}
    read = read_row(working, parameters, sources, case.cells, limits.CLASSIFY_WORDS)
    answer = calculate(working, read, 'problem=""', case)
    view = View(sheet, working, case, answer, live, handout.dictionary if handout else ())
    if turned:
        row = write_settings(sheet, working, evidence.write_form(view, row), tables)
    else:
        row = write_table(view, evidence.write_row(view, row))

    factors = []
    for term in tables.terms:
        if isinstance(term, Words):
            row, lines = classify_words.write_factors(view, row, term)
            factors += lines
        else:
            factors.append(factor_row(view, term))
    row = write_calculation(view, row, factors)
    for heading, sentences in handout.notes.items() if handout else ():
        sheet.heading(row, heading)
        for at, sentence in enumerate(sentences, row + 1):
            sheet.note(at, sentence, styles.SENTENCE)
        row += len(sentences) + 2
    # Whichever block is the longer goes last, so that the other is not lost below it.
    if len(tables.classes.labels) > classify_words.LISTED:
        write_priors(view, classify_words.write_word_lists(view, row))
    else:
        classify_words.write_word_lists(view, write_priors(view, row))
    sheet.xlsx.repeat_columns(0)
    sheet.xlsx.activate()
    return view
