"""The Summary sheet: what is predicted, how well, and what drives it. It holds no training rows."""

from collections.abc import Sequence

import numpy as np

from nbsql.evaluation.report import Evaluation
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import count, counted, percent
from nbsql.model.terms import Words
from nbsql.workbook import limits, styles
from nbsql.workbook.contents import Contents
from nbsql.workbook.formulas import DASH
from nbsql.workbook.grid import Sheet
from nbsql.workbook.sheets.charts import place_bars
from nbsql.workbook.sheets.classify_view import has_many_classes
from nbsql.workbook.sheets.summary_rates import write_rates

_CHARTED, _WORDS, _CLASSES_WITH_WORDS = 15, 8, 20


def write_summary(sheet: Sheet, tables: DerivedTables, contents: Contents) -> None:
    row = sheet.open_with(
        f"Summary: predicting {tables.settings.target}",
        "The model as it was exported. These figures do not follow changes made in the workbook.",
    )
    sheet.sizes.widen(0, 34)
    for column in range(1, 5):
        sheet.sizes.widen(column, 16)
    row = _say(sheet, row, _introduction(tables, contents.source))
    if contents.evaluation:
        sheet.heading(row, "How good it is")
        method = f"Measured on {contents.evaluation.method}."
        row = _say(
            sheet, row + 1, [*contents.evaluation.verdict, method, *contents.evaluation.notes]
        )
        row = _write_thresholds(sheet, row, contents.evaluation)
    terms = {term.name: term for term in tables.terms}
    ranked = {name: bits for name, bits in contents.importance.items() if name in terms}
    if len(ranked) > 1:
        row = _write_importance(sheet, row, ranked)
    for name in list(ranked)[: limits.SUMMARISED]:
        if isinstance(term := terms[name], Words):
            row = _write_words(sheet, row, tables, term)
        elif rates := [rate for rate in contents.rates if rate.feature == name]:
            row = write_rates(sheet, row, tables, term, rates)


def _say(sheet: Sheet, row: int, sentences: Sequence[str]) -> int:
    for at, sentence in enumerate(sentences, row):
        sheet.note(at, sentence, styles.SENTENCE)
    return row + len(sentences) + 1


def _introduction(tables: DerivedTables, source: str | None) -> list[str]:
    classes = tables.classes
    shares = (percent(n / classes.n.sum()) for n in classes.n)
    which = ", ".join(f"{label} ({s})" for label, s in zip(classes.labels, shares, strict=True))
    if has_many_classes(tables):
        which = f"{len(classes.labels):,} classes"
    rows = f"{count(classes.n.sum())} {'weighted ' * bool(tables.settings.weight)}rows"
    return [
        f"This workbook predicts {tables.settings.target} from "
        f"{counted(len(tables.inputs), 'feature')}, by Naive Bayes. Try a case on the Classify "
        "sheet, or paste many into Batch.",
        f"It learnt from {rows}{f' of {source}' if source else ''}: {which}.",
    ]


def _write_thresholds(sheet: Sheet, row: int, evaluation: Evaluation) -> int:
    if not (cuts := evaluation.round_cuts):
        return row
    positive = evaluation.positive
    headings = ("Rows flagged", f"Of those, truly {positive}", f"Share of all {positive} found")
    sheet.put(row, 0, f"Flag as {positive} from a posterior of", styles.CORNER)
    for column, heading in enumerate((*headings, "Against the average"), 1):
        sheet.write(row, column, heading, styles.HEADER)
    for at, cut in enumerate(cuts, row + 1):
        sheet.put(at, 0, cut.threshold, styles.key(styles.WHOLE_PERCENT))
        sheet.put(at, 1, cut.flagged, styles.WHOLE)
        shares = (DASH if share is None else share for share in (cut.precision, cut.recall))
        sheet.put_row(at, 2, shares, styles.WHOLE_PERCENT)
        sheet.put(at, 4, DASH if cut.lift is None else cut.lift, styles.LIFT)
    return row + len(cuts) + 2


def _write_importance(sheet: Sheet, row: int, ranked: dict[str, float]) -> int:
    shown = list(ranked.items())[:_CHARTED]
    sheet.heading(
        row, "What tells most" + f" (the first {len(shown)})" * (len(shown) < len(ranked))
    )
    sheet.put_header(row + 1, ["Feature", "Bits of information"])
    for at, (name, bits) in enumerate(shown, row + 2):
        sheet.put(at, 0, name, styles.LABEL)
        sheet.put(at, 1, bits, styles.DECIMAL)
    place_bars(sheet, row + 2, len(shown))
    return row + len(shown) + 3


def _write_words(sheet: Sheet, row: int, tables: DerivedTables, term: Words) -> int:
    sheet.heading(row, f"Telling words of {term.name}")
    leaning = term.leaning
    largest = sorted(np.argsort(-tables.classes.n, kind="stable")[:_CLASSES_WITH_WORDS].tolist())
    for at, label in enumerate(largest, row + 1):
        best = np.argsort(-leaning[:, label], kind="stable")[:_WORDS]
        words = ", ".join(term.words[word] for word in best if leaning[word, label] > 0)
        sheet.put(at, 0, tables.classes.labels[label], styles.KEY_LABEL)
        sheet.put_across(at, 1, 4, words, styles.PHRASE)
    return row + len(largest) + 2
