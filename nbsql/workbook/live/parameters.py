"""The top of the hidden Working sheet: the model, laid out with features across the columns.

That way one SUMPRODUCT adds up the logs of any number of features. Formulas reach the inputs by
name: `alpha`, `priors`, `given_priors`, `classes`, `costs` and `min_confidence`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Curve, Lookup, Term, Words
from nbsql.workbook.formulas import choose, constant, number_text, outcomes, smoothed
from nbsql.workbook.grid import Content, Formula
from nbsql.workbook.live.alphabet import Alphabet, alphabet_for
from nbsql.workbook.live.matching import REMARKS
from nbsql.workbook.live.strip import Cells, Down, add
from nbsql.workbook.live.tallies import Tallies, Tally, counted

ShownCurves = dict[tuple[str, int], tuple[str, str]]
"""The cells that hold a mean and a variance, by feature and class index."""


@dataclass(frozen=True, eq=False)
class Absence:
    """Under `bernoulli`, what a text with no word at all would score, per class."""

    logs: Cells
    """The sum of ln(1 − p) over the words whose p is below 1."""
    certain: Cells
    """How many words have p = 1: a text that lacks any of them is impossible."""


@dataclass(frozen=True, eq=False)
class Parameters:
    tables: DerivedTables
    tallies: Tallies
    lookups: Sequence[Lookup]
    gaussians: Sequence[Curve]
    texts: Sequence[Words]
    outcomes: Cells
    totals: Sequence[Cells]
    means: Sequence[Cells]
    variances: Sequence[Cells]
    absences: Mapping[str, Absence]
    alphabet: Alphabet | None

    @property
    def terms(self) -> list[Term]:
        """The features in the order of a row's states and of the name `features`."""
        return [*self.lookups, *self.gaussians, *self.texts]

    def column(self, term: Term) -> int:
        """A feature's place in `totals` and `outcomes`, or in `means` and `variances`."""
        if isinstance(term, Curve):
            return self.gaussians.index(term)
        return [*self.lookups, *self.texts].index(term)


def write_parameters(
    strip: Down, tables: DerivedTables, tallies: Tallies, curves: ShownCurves
) -> Parameters:
    book, labels = strip.sheet.book, range(len(tables.classes.labels))
    with_counts = counted(tables)
    lookups = [term for term in with_counts if isinstance(term, Lookup)]
    texts = [term for term in with_counts if isinstance(term, Words)]
    gaussians = [term for term in tables.terms if isinstance(term, Curve)]

    def named(name: str, rows: Sequence[Sequence[Content]]) -> list[Cells]:
        block = [strip.take(name, len(row)).fill(row) for row in rows]
        if rows[0]:
            book.define(name, strip.sheet.ref(block[0].row, 1, len(rows), len(rows[0])))
        return block

    def curve(term: Curve, label: int, part: int) -> Formula:
        return Formula(curves[term.name, label][part], (term.mean, term.variance)[part][label])

    in_order: list[Term] = [*lookups, *gaussians, *texts]
    named("features", [[term.name for term in in_order]])
    named("remarks", [list(REMARKS.values())])
    named("class_order", [[label + 1 for label in labels]])
    named("preference", [[_preference(tables, label) for label in labels]])
    named("exported_priors", [[prior] for prior in tables.classes.priors])
    named("problem", [[_problem(tables, tallies)]])
    (ks,) = named("outcomes", [[outcomes(tables, term) for term in with_counts]])
    totals = named(
        "totals", [[_total(tallies.features[t.name], c) for t in with_counts] for c in labels]
    )
    means = named("means", [[curve(term, c, 0) for term in gaussians] for c in labels])
    variances = named("variances", [[curve(term, c, 1) for term in gaussians] for c in labels])
    absences = {
        term.name: _absence(strip, tallies.features[term.name], [row[column] for row in totals])
        for column, term in enumerate(texts, len(lookups))
        if tables.settings.text_model == "bernoulli"
    }
    alphabet = alphabet_for(texts) if texts else None
    if alphabet:
        book.define("letters", add(strip, "letters", alphabet.letters))
        book.define("separators", add(strip, "separators", alphabet.separators))
    return Parameters(
        tables, tallies, lookups, gaussians, texts, ks, totals, means, variances, absences, alphabet
    )


def _total(tally: Tally, label: int) -> Content:
    total = float(tally.term.total[label])
    if isinstance(tally.term, Words) or not tally.complete:
        return total
    return Formula(f"SUM({tally.counts(label)})", total)


def _preference(tables: DerivedTables, label: int) -> Formula:
    """A class's strength in a tie: the number of classes it would beat, and itself."""
    prior, classes = f"INDEX(priors,{label + 1})", tables.classes
    later = f"(ROW(priors)>=ROW(INDEX(priors,{label + 1})))"
    return Formula(
        f"SUMPRODUCT((priors<{prior})+(priors={prior})*{later})",
        len(classes.labels) - classes.preference.index(label),
    )


def _problem(tables: DerivedTables, tallies: Tallies) -> Formula:
    """Why the settings on the sheets allow no answer, or no text."""
    checks = {
        "OR(NOT(ISNUMBER(alpha)),N(alpha)<0)": "Alpha must be a number, 0 or more.",
        "OR(COUNT(given_priors)<COUNTA(given_priors),MIN(given_priors)<0)": (
            "A given prior must be a number from 0 to 1."
        ),
        "ABS(SUM(priors)-1)>0.000001": (
            "The priors must add up to 1. Clear one of the given priors, and it takes the rest."
        ),
    }
    if tables.classes.costs is not None:
        checks["COUNT(costs)<ROWS(costs)^2"] = "Every cost on the Costs sheet must be a number."
    if tables.settings.min_confidence:
        checks["ISTEXT(min_confidence)"] = "The minimum confidence must be a number from 0 to 1."
    if tables.settings.text_model == "bernoulli" and any(
        isinstance(tally.term, Words) and not tally.complete for tally in tallies.features.values()
    ):
        alpha = tables.settings.alpha
        checks[f"alpha<>{alpha!r}"] = (
            f"The vocabulary is too large to keep here, so alpha must stay {number_text(alpha)}."
        )
    problem = constant("")
    for condition, message in reversed(checks.items()):
        problem = choose(condition, False, constant(message), problem)
    return problem


def _absence(strip: Down, tally: Tally, totals: Sequence[str]) -> Absence:
    term = tally.term
    logs = strip.take(f"{term.name}: log of no words", len(totals))
    certain = strip.take(f"{term.name}: certain words", len(totals))
    left_out = np.ones(len(term.n), bool)
    left_out[list(tally.ids)] = False
    for label, total in enumerate(totals):
        p, sure = smoothed(tally.counts(label), total, "2"), term.probability[:, label] == 1
        each = np.log1p(-np.where(sure, 0, term.probability[:, label]))
        for cells, summed, values in (
            (logs, f"LN(1-{p}+({p}=1))", each),
            (certain, f"--({p}=1)", sure),
        ):
            text = f"SUMPRODUCT({summed})" if tally.ids else "0"
            if not tally.complete:
                text += f"+{float(values[left_out].sum()):.17G}"
            cells.put(label, Formula(text, float(values.sum())))
    return Absence(logs, certain)
