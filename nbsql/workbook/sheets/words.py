"""The Words sheet: P(word | class), the most telling words first."""

import numpy as np

from nbsql.model.terms import TextModel, Words
from nbsql.workbook import limits, styles
from nbsql.workbook.grid import Sheet
from nbsql.workbook.live.likelihood import Likelihood
from nbsql.workbook.live.logs import every_class
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.sheets.classes import prior, prior_fraction

_PER_CLASS = 10
_SIDE_BY_SIDE = 3
_RULES: dict[TextModel, str] = {
    "presence": "P(w | class) = (texts with the word + alpha) / (texts + 2 × alpha). Each word "
    "present counts once.",
    "bernoulli": "P(w | class) = (texts with the word + alpha) / (texts + 2 × alpha). A word that "
    "is absent counts too, as 1 − P.",
    "multinomial": "P(w | class) = (uses of the word + alpha) / (all uses + alpha × vocabulary "
    "size). A word counts each time it is used.",
    "damped": "P(w | class) = (texts with the word + alpha) / (the sum of those counts + alpha × "
    "vocabulary size). Each word present counts once, and their product is raised to 1 / √(known "
    "words), so that a long text is not too sure of itself.",
}


def write_words(sheet: Sheet, parameters: Parameters) -> None:
    row = sheet.open_with("Words", _RULES[parameters.texts[0].rule])
    few = len(parameters.tables.classes.labels) <= _SIDE_BY_SIDE
    for term in parameters.texts:
        sheet.heading(row, term.name)
        row = (_write_side_by_side if few else _write_by_class)(
            sheet, row + 1, parameters, term
        ) + 1


def _likelihood(
    sheet: Sheet, at: tuple[int, int], parameters: Parameters, term: Words, word: int, c: int
) -> Likelihood:
    """Put a word's count in a cell."""
    n = parameters.tallies[term.name].move(word, c, sheet, at, styles.CELL)
    total = parameters.totals[c][parameters.columns[term.name]]
    return Likelihood(parameters.tables, term, word, c, n, total, str(term.k))


def _write_side_by_side(sheet: Sheet, row: int, parameters: Parameters, term: Words) -> int:
    tables, classes = parameters.tables, every_class(parameters)
    labels, width = tables.classes.labels, len(classes)
    words = np.argsort(-term.leaning.max(axis=1), kind="stable")[: limits.WORDS_SHOWN].tolist()
    if len(words) < len(term.words):
        sheet.note(row, _omission(f"The {len(words):,} most telling", term))
        row += 1
    chances = [f"P(w | {label})" for label in labels]
    sheet.put_header(row, ["Word", *chances, *chances, *(f"Count, {label}" for label in labels)])
    if len(parameters.texts) == 1:
        sheet.xlsx.repeat_rows(row)
    for at, word in enumerate(words, row + 1):
        likelihoods = [
            _likelihood(sheet, (at, 1 + 2 * width + c), parameters, term, word, c)
            for c in range(width)
        ]
        sheet.put(at, 0, term.words[word], styles.LABEL)
        sheet.put_row(at, 1, [each.worked() for each in likelihoods], styles.CELL)
        sheet.put_row(at, 1 + width, [each.decimal() for each in likelihoods], styles.DECIMAL)

    row += len(words) + 1
    sheet.put(row, 0, "Prior", styles.KEY_LABEL)
    sheet.put_row(row, 1, [prior_fraction(tables, c) for c in classes], styles.key(styles.CELL))
    sheet.put_row(row, 1 + width, [prior(tables, c) for c in classes], styles.key(styles.DECIMAL))
    sheet.put_row(row, 1 + 2 * width, [None] * width, styles.key(styles.CELL))
    return row + 1


def _write_by_class(sheet: Sheet, row: int, parameters: Parameters, term: Words) -> int:
    """Many classes do not fit side by side, so each gets a short list of its own words."""
    tables, telling = parameters.tables, term.leaning
    sheet.note(row, _omission("Each class's most telling", term))
    sheet.put_header(row + 1, [tables.settings.target, "Word", *["P(w | class)"] * 2, "Count"])
    row += 2
    for c, label in enumerate(tables.classes.labels):
        words = np.argsort(-telling[:, c], kind="stable")[:_PER_CLASS].tolist()
        for word in words:
            likelihood = _likelihood(sheet, (row, 4), parameters, term, word, c)
            if word == words[0]:
                sheet.put(row, 0, label, styles.KEY_LABEL)
            sheet.put(row, 1, term.words[word], styles.TEXT)
            sheet.put(row, 2, likelihood.worked(), styles.CELL)
            sheet.put(row, 3, likelihood.decimal(), styles.DECIMAL)
            row += 1
    return row


def _omission(which: str, term: Words) -> str:
    return (
        f"{which} of the {len(term.words):,} words. The posteriors on Classify and Batch use them "
        "all."
    )
