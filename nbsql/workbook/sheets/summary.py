"""The sheets that describe the model as it was exported: Summary and About.

Summary says what is predicted, how well, and what drives it. Neither holds any training row.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from nbsql.evaluation.report import Evaluation
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import count, counted, measure, percent
from nbsql.model.terms import Curve, Edges, Lookup, Term, Words
from nbsql.version import __version__
from nbsql.workbook import limits, styles
from nbsql.workbook.contents import Contents
from nbsql.workbook.formulas import DASH, top_indexes
from nbsql.workbook.grid import Sheet, Value
from nbsql.workbook.live.lookups import Block
from nbsql.workbook.styles import Style

# The most that Summary shows of each.
_CHARTED, _WORDS, _CLASSES_WITH_WORDS, _COSTS = 15, 8, 20, 4
_VALUES, _BINS = 12, 5


def write_summary(sheet: Sheet, tables: DerivedTables, contents: Contents) -> None:
    """Write any warnings first, then how good the model is, then its strongest features."""
    row = sheet.open_with(
        f"Summary: predicting {tables.settings.target}",
        "The model as it was exported. These figures do not follow changes made in the workbook.",
    )
    sheet.sizes.widen(0, 34)
    for column in range(1, 5):
        sheet.sizes.widen(column, 16)
    evaluation = contents.evaluation
    warnings = evaluation.warnings if evaluation else contents.give_aways
    if warnings:
        row = _say(sheet, row, warnings, styles.WARNING)
    row = _say(sheet, row, [*_introduction(tables, contents.source), *_decision_rule(tables)])
    if evaluation:
        sheet.heading(row, "How good it is")
        verdict = [sentence for sentence in evaluation.verdict if sentence not in warnings]
        row = _say(sheet, row + 1, [*verdict, f"Measured on {evaluation.method}."])
        write_cuts = _write_coverage if evaluation.positive is None else _write_thresholds
        row = write_cuts(sheet, row, evaluation)
    terms = {term.name: term for term in tables.terms if term.power}
    ranked = {name: bits for name, bits in contents.importance.items() if name in terms}
    if len(ranked) > 1:
        row = _write_importance(sheet, row, ranked)
    # A text's letters and word pairs are summed up by its words.
    words = {t.column: t for t in tables.texts if t.lengths[0] == 1 and not t.letters}
    strongest = [terms[name] for name in ranked][: limits.SUMMARISED]
    shown = (words.get(term.column) if isinstance(term, Words) else term for term in strongest)
    for term in filter(None, dict.fromkeys(shown)):
        if isinstance(term, Words):
            row = _write_words(sheet, row, tables, term)
        else:
            row = _write_rates(sheet, row, tables, term, contents.implied_rates.get(term.name, {}))


def _say(sheet: Sheet, row: int, sentences: Sequence[str], style: Style = styles.SENTENCE) -> int:
    for at, sentence in enumerate(sentences, row):
        sheet.note(at, sentence, style)
    return row + len(sentences) + 1


def _introduction(tables: DerivedTables, source: str | None) -> list[str]:
    classes = tables.classes
    shares = (percent(n / classes.n.sum()) for n in classes.n)
    which = ", ".join(f"{label} ({s})" for label, s in zip(classes.labels, shares, strict=True))
    if limits.has_many_classes(tables):
        which = f"{len(classes.labels):,} classes"
    rows = f"{count(classes.n.sum())} {'weighted ' * bool(tables.settings.weight)}rows"
    return [
        f"This workbook predicts {tables.settings.target} from "
        f"{counted(len(tables.inputs), 'feature')}, by Naive Bayes. Try a case on the Classify "
        "sheet, or paste many into Batch.",
        f"It learnt from {rows}{f' of {source}' if source else ''}: {which}.",
    ]


def _decision_rule(tables: DerivedTables) -> Iterator[str]:
    """Sentences on the threshold, costs and minimum confidence, where the model has them."""
    classes, labels = tables.classes, tables.classes.labels
    if classes.threshold is not None:
        positive = labels[classes.positive or 0]
        yield f"It predicts {positive} from a threshold of {percent(classes.threshold)}."
    elif classes.costs is not None:
        costs = [
            f"predicting {labels[guess]} when it is {labels[actual]} costs {measure(cost)}"
            for (actual, guess), cost in np.ndenumerate(classes.costs)
            if cost != (actual != guess)
        ]
        stated = "; ".join([*costs, "any other mistake costs 1"])
        if len(costs) > _COSTS:
            stated = "see the Costs sheet"
        yield f"It predicts the class with the least expected cost: {stated}."
    if least := tables.settings.min_confidence:
        yield f"It gives no prediction where its confidence is below {percent(least)}."


def _write_coverage(sheet: Sheet, row: int, evaluation: Evaluation) -> int:
    """Write the share of rows that reach each confidence, and how often those are right."""
    cuts = [cut for cut in evaluation.coverage if cut.accuracy is not None]
    sheet.put_header(row, ("Answer from a confidence of", "Rows answered", "Of those, right"))
    for at, cut in enumerate(cuts, row + 1):
        sheet.put(at, 0, cut.min_confidence, styles.key(styles.WHOLE_PERCENT))
        sheet.put_row(at, 1, (cut.coverage, cut.accuracy), styles.PERCENT)
    return row + len(cuts) + 2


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
    which = f" (the first {len(shown)})" * (len(shown) < len(ranked))
    sheet.heading(row, f"What tells most{which}")
    sheet.put_header(row + 1, ["Feature", "Bits of information"])
    for at, (name, bits) in enumerate(shown, row + 2):
        sheet.put(at, 0, name, styles.LABEL)
        sheet.put(at, 1, bits, styles.DECIMAL)
    _put_bars(sheet, row + 2, len(shown))
    return row + len(shown) + 3


def _put_bars(sheet: Sheet, row: int, rows: int) -> None:
    """Draw a bar beside each of some rows that have a name and a number."""
    chart = sheet.book.xlsx.add_chart({"type": "bar"})
    names, numbers = (f"={sheet.ref(row, column, rows)}" for column in (0, 1))
    fill = {"color": styles.CURVE_COLOURS[0]}
    chart.add_series({"categories": names, "values": numbers, "fill": fill, "gap": 40})
    chart.set_x_axis({"visible": False, "min": 0, "major_gridlines": {"visible": False}})
    chart.set_y_axis({"visible": False, "reverse": True})
    chart.set_legend({"none": True})
    chart.set_title({"none": True})
    chart.set_chartarea({"border": {"none": True}})
    chart.set_plotarea({"layout": {"x": 0.01, "y": 0.001, "width": 0.98, "height": 0.998}})
    chart.set_size({"width": 340, "height": 20 * rows})
    sheet.xlsx.insert_chart(row, 2, chart, {"x_offset": 2})


def _write_words(sheet: Sheet, row: int, tables: DerivedTables, term: Words) -> int:
    leaning, largest = term.leaning, sorted(top_indexes(tables.classes.n, _CLASSES_WITH_WORDS))
    which = f" (the {len(largest)} largest classes)" * (len(largest) < len(tables.classes.n))
    sheet.heading(row, f"Telling words of {term.column}{which}")
    for at, label in enumerate(largest, row + 1):
        best = top_indexes(leaning[:, label], _WORDS)
        words = ", ".join(term.words[word] for word in best if leaning[word, label] > 0)
        sheet.put(at, 0, tables.classes.labels[label], styles.KEY_LABEL)
        sheet.put_across(at, 1, 4, words, styles.PHRASE)
    return row + len(largest) + 2


def _write_rates(
    sheet: Sheet,
    row: int,
    tables: DerivedTables,
    term: Lookup | Curve,
    implied: Mapping[str, Sequence[float]],
) -> int:
    """Write a feature's plain rates: of the rows with each value, how many had a class."""
    classes, positive = tables.classes, tables.classes.positive
    values = list((implied or (_rows_by_value(term) if isinstance(term, Lookup) else {})).items())
    if not values:
        return row
    kept = sorted(top_indexes([sum(n) for _, n in values], _VALUES))
    aside = " (as its curves imply)" * isinstance(term, Curve)
    sheet.heading(row, term.name + (aside or " (the commonest values)" * (len(kept) < len(values))))
    what = ["Commonest class", "Its share"]
    if positive is not None:
        what = [f"Share {classes.labels[positive]}"]
    sheet.put(row + 1, 0, "Value", styles.CORNER)
    for column, heading in enumerate(["Rows", *what, "Against the average"], 1):
        sheet.write(row + 1, column, heading, styles.HEADER)
    average = classes.priors if tables.given else classes.n / classes.n.sum()
    for at, (value, n) in enumerate((values[i] for i in kept), row + 2):
        c = int(np.argmax(n)) if positive is None else positive
        sheet.put(at, 0, value, styles.LABEL)
        sheet.put(at, 1, DASH if implied else sum(n), styles.WHOLE)
        if positive is None:
            sheet.put(at, 2, classes.labels[c], styles.TEXT)
        share = n[c] / sum(n)
        sheet.put(at, len(what) + 1, share, styles.WHOLE_PERCENT)
        sheet.put(at, len(what) + 2, share / average[c] if average[c] else DASH, styles.LIFT)
    return row + len(kept) + 3


def _rows_by_value(term: Lookup) -> dict[str, list[float]]:
    """Each value's rows by class. Many bins are joined into a few, with about as many rows each."""
    values = list(zip(term.values, term.n, strict=True))
    if isinstance(term.index, Edges) and (bins := len(term.index.edges) + 1) > _BINS:
        rows = term.n[:bins].sum(axis=1)
        groups = ((rows.cumsum() - rows / 2) / rows.sum() * _BINS).astype(int).clip(max=_BINS - 1)
        members = (np.flatnonzero(groups == group) for group in np.unique(groups))
        values[:bins] = [(_range(term.index, m[0], m[-1]), term.n[m].sum(axis=0)) for m in members]
    return {name: n.tolist() for name, n in values if n.any()}


def _range(index: Edges, first: int, last: int) -> str:
    """The name of the range from one bin to another."""
    if first == last:
        return index.values[first]
    low = f"{index.edges[first - 1]:.15g}"
    if last == len(index.edges):
        return f"≥ {low}"
    return f"{low} to " * bool(first) + f"< {index.edges[last]:.15g}"


def write_about(sheet: Sheet, tables: DerivedTables, blocks: Mapping[str, Block]) -> None:
    """Write what was trained on, with which settings, and what became of each column."""
    row = sheet.open_with(
        "About",
        "The model as it was exported. The formulas' longer steps are on hidden sheets. Formulas "
        "are protected against slips, with no password.",
    )
    for name, value in _facts(tables).items():
        sheet.put(row, 0, name, styles.KEY_LABEL)
        sheet.put(row, 1, value, styles.TEXT)
        row += 1

    sheet.heading(row + 1, "Columns")
    sheet.put_header(row + 2, ("Column", "Role", "Rows with a value", "Missing", "Note"))
    constants = {term.name for term in tables.terms if is_constant(term)}
    for at, role in enumerate(tables.roles, row + 3):
        notes = [role.note] if role.note else []
        if role.feature in constants:
            notes.append("one value only, so not an input")
        if role.power == 0:
            notes.append("its power is 0, so it is no factor")
        if (block := blocks.get(role.feature)) and not block.complete:
            notes.append(f"this workbook keeps {len(block.ids):,} of {len(block.term.n):,}")
        sheet.put(at, 0, role.feature, styles.LABEL)
        sheet.put_row(at, 1, (role.kind, role.n, role.missing), styles.CELL)
        sheet.put(at, 4, "; ".join(notes), styles.LABEL)
        sheet.sizes.widen(4, 60)
    if tables.texts:
        sheet.note(
            row + len(tables.roles) + 4,
            f"Formulas score a text of up to {limits.CLASSIFY_WORDS} words on Classify. They "
            "cannot split Chinese, Japanese or text with combining accents. Past those limits a "
            "row says so and shows no posterior.",
        )


def _facts(tables: DerivedTables) -> dict[str, Value]:
    settings, classes = tables.settings, tables.classes
    facts: dict[str, Value] = {
        "Target": settings.target,
        "Classes": len(classes.labels),
        "Rows used": "none: its figures were given" if tables.given else classes.n.sum(),
        "Rows skipped (no class)": None if tables.given else classes.skipped,
        "Weight": settings.weight,
        "Alpha": settings.alpha,
        "Smoothing": "by the classes' sizes" if settings.smoothing == "prior" else None,
        "Priors": "given" if classes.priors_given else "from the rows",
        "Case sensitive": "yes" if settings.case_sensitive else "no",
        "Costs": "see Costs" if tables.classes.has_costs else None,
        "Threshold": classes.threshold,
        "Minimum confidence": settings.min_confidence or None,
    }
    if tables.texts:
        facts |= {
            "Text rule": settings.text_model,
            "N-grams": settings.ngrams,
            "Letters": settings.letters or None,
            "Minimum count": settings.min_count,
            "Vocabulary": "from the texts" if settings.vocabulary is None else "given",
        }
    facts["nbsql version"] = __version__
    return {name: value for name, value in facts.items() if value is not None}


def is_constant(term: Term) -> bool:
    """Whether a term has one value only, whose likelihood is 1 in every class."""
    return isinstance(term, Lookup) and len(term.n) == 1 and bool((term.probability == 1).all())
