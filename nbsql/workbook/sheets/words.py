"""The Words sheet: P(word | class), the most telling words first."""

from collections.abc import Sequence

import numpy as np

from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Words
from nbsql.workbook import limits, styles
from nbsql.workbook.formulas import Likelihood, outcomes
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.tallies import counted
from nbsql.workbook.sheets.classify_view import has_many_classes
from nbsql.workbook.sheets.probabilities import prior, share_of_rows

_PER_CLASS = 10
_RULES = {
    "presence": "P(w | class) = (texts with the word + alpha) / (texts + 2 × alpha). Each word "
    "present counts once.",
    "bernoulli": "P(w | class) = (texts with the word + alpha) / (texts + 2 × alpha). A word that "
    "is absent counts too, as 1 − P.",
    "multinomial": "P(w | class) = (uses of the word + alpha) / (all uses + alpha × vocabulary "
    "size). A word counts each time it is used.",
}


def write_words(sheet: Sheet, tables: DerivedTables) -> list[Likelihood]:
    """Return the counts that are on display."""
    row = sheet.open_with("Words", _RULES[tables.settings.text_model])
    shown: list[Likelihood] = []
    for position, term in enumerate(counted(tables), 1):
        if isinstance(term, Words):
            write = _write_by_class if has_many_classes(tables) else _write_side_by_side
            sheet.heading(row, term.name)
            row = write(sheet, row + 1, tables, term, position, shown) + 1
    return shown


def _likelihood(
    sheet: Sheet,
    at: tuple[int, int],
    tables: DerivedTables,
    term: Words,
    position: int,
    word: int,
    c: int,
) -> Likelihood:
    """Put a word's count in a cell."""
    n = sheet.put(*at, term.n[word, c], styles.CELL)
    total = f"INDEX(totals,{c + 1},{position})"
    return Likelihood(tables, term, word, c, n, total, str(outcomes(tables, term)))


def _write_side_by_side(
    sheet: Sheet,
    row: int,
    tables: DerivedTables,
    term: Words,
    position: int,
    shown: list[Likelihood],
) -> int:
    labels = tables.classes.labels
    classes, size = range(len(labels)), len(term.words)
    words = np.argsort(-term.telling(tables.classes.priors).sum(axis=1), kind="stable")[
        : limits.WORDS_SHOWN
    ]
    if len(words) < size:
        sheet.note(row, _omission(f"The {len(words):,} most telling", size))
        row += 1
    chances = [f"P(w | {label})" for label in labels]
    sheet.put_header(row, ["Word", *chances, *chances, *(f"Count, {label}" for label in labels)])
    if position == len(counted(tables)) and not shown:
        sheet.xlsx.repeat_rows(row)
    for at, word in enumerate(words.tolist(), row + 1):
        likelihoods = [
            _likelihood(sheet, (at, 1 + 2 * len(labels) + c), tables, term, position, word, c)
            for c in classes
        ]
        sheet.put(at, 0, term.words[word], styles.LABEL)
        sheet.put_row(at, 1, [each.worked() for each in likelihoods], styles.CELL)
        sheet.put_row(at, 1 + len(labels), [each.decimal() for each in likelihoods], styles.DECIMAL)
        shown += likelihoods

    row += len(words) + 1
    sheet.put(row, 0, "Prior", styles.KEY_LABEL)
    shares = [
        Formula(
            f'IF(COUNT(given_priors)>0,"given",{(share := share_of_rows(tables, c)).text})',
            "given" if tables.classes.priors_given else share.result,
        )
        for c in classes
    ]
    sheet.put_row(row, 1, shares, styles.key(styles.CELL))
    priors = [prior(tables, c) for c in classes]
    sheet.put_row(row, 1 + len(labels), priors, styles.key(styles.DECIMAL))
    sheet.put_row(row, 1 + 2 * len(labels), [None] * len(labels), styles.key(styles.CELL))
    return row + 1


def _write_by_class(
    sheet: Sheet,
    row: int,
    tables: DerivedTables,
    term: Words,
    position: int,
    shown: list[Likelihood],
) -> int:
    """Many classes do not fit side by side, so each gets a short list of its own words."""
    telling = term.telling(tables.classes.priors)
    sheet.note(row, _omission("Each class's most telling", len(term.words)))
    sheet.put_header(row + 1, [tables.settings.target, "Word", *["P(w | class)"] * 2, "Count"])
    row += 2
    for c, label in enumerate(tables.classes.labels):
        words: Sequence[int] = np.argsort(-telling[:, c], kind="stable")[:_PER_CLASS].tolist()
        for word in words:
            likelihood = _likelihood(sheet, (row, 4), tables, term, position, word, c)
            if word == words[0]:
                sheet.put(row, 0, label, styles.KEY_LABEL)
            sheet.put(row, 1, term.words[word], styles.TEXT)
            sheet.put(row, 2, likelihood.worked(), styles.CELL)
            sheet.put(row, 3, likelihood.decimal(), styles.DECIMAL)
            shown.append(likelihood)
            row += 1
    return row


def _omission(which: str, size: int) -> str:
    return f"{which} of the {size:,} words. The posteriors on Classify and Batch use them all."
