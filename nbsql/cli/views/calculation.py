"""The lecture's worked calculation for one row, from fractions to a prediction."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from nbsql.cli.views import layout
from nbsql.cli.views.layout import Cell, Styled, TextColumn, shorten
from nbsql.cli.views.likelihoods import PAIR_MEANING, print_pair_margins
from nbsql.display.workings import is_tuned, workings
from nbsql.engine.arrays import Floats
from nbsql.model.bayes import log
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import count, counted, fraction, from_log, measure, percent
from nbsql.model.terms import Edges, Lookup, Pair, Term, Words
from nbsql.scoring.explaining import Step
from nbsql.scoring.scorer import Scorer

_MOST_WORDS = 12


@dataclass(frozen=True, eq=False)
class Factor:
    """A piece of evidence, the prior or the offset, across all the classes."""

    label: str
    logs: Floats
    workings: Sequence[str] = ()
    step: Step | None = None
    """None for the prior, the offset, and a sum of other factors."""

    def log_odds(self, winner: int, rival: int) -> float:
        """The log of how many times likelier it is in one class than in another."""
        first, second = float(self.logs[winner]), float(self.logs[rival])
        return 0.0 if first == second == -math.inf else first - second


@dataclass(frozen=True, eq=False)
class Factors:
    start: list[Factor]
    """The prior, and in a tuned model the offset."""
    used: list[Factor]
    remarks: list[str]
    """A sentence on each feature that gave no factor, or a doubtful one."""


def _factors(tables: DerivedTables, steps: Sequence[Step]) -> Factors:
    found = Factors([], [], [])
    for term, grouped in groupby(steps, lambda step: step.term):
        own = list(grouped)
        if term is None:
            found.start.extend(_start(tables, step) for step in own)
        elif term.power:
            counting = (step for step in own if step.status in ("used", "outside"))
            found.used.extend(_evidence(tables, term, step) for step in counting)
            found.remarks.extend(_term_remarks(tables, term, own))
    return found


def _start(tables: DerivedTables, step: Step) -> Factor:
    classes = tables.classes
    if step.status == "offset":
        return Factor("Offset", step.logs)
    shares = ["given" if classes.priors_given else fraction(n, classes.n.sum()) for n in classes.n]
    return Factor("Prior", step.logs, shares)


def _evidence(tables: DerivedTables, term: Term, step: Step) -> Factor:
    if isinstance(term, Words):
        return _word(tables, term, step)
    value = str(step.value)
    if isinstance(term, Lookup) and isinstance(term.index, Edges) and step.numbers:
        value = value if math.isnan(step.numbers[0]) else f"{step.numbers[0]:.12g} ({value})"
    label = f"{term.name} = {shorten(value, 60)}"
    return Factor(label, step.logs, workings(tables, term, step.code), step)


def _word(tables: DerivedTables, term: Words, step: Step) -> Factor:
    subject = f"{term.column} " if len(tables.inputs) > 1 else ""
    if term.letters and not step.absent:
        return Factor(f'{subject}letters of "{shorten(str(step.value), 40)}"', step.logs, step=step)
    if step.code is None:
        return Factor(f"{subject}{step.value}", step.logs, step=step)
    word, fractions = shorten(term.words[step.code], 40), workings(tables, term, step.code)
    if step.absent:
        label, fractions = f'{subject}lacks "{word}"', [f"1-{each}" for each in fractions]
    else:
        label = f'{subject}has "{word}"' + f" {count(step.times)} times" * (step.times > 1)
    return Factor(label, step.logs, fractions, step)


def _term_remarks(tables: DerivedTables, term: Term, steps: Sequence[Step]) -> list[str]:
    remarks, statuses = [], {step.status for step in steps}
    if "missing" in statuses:
        remarks.append(f"{term.name} is missing, so its factor is left out.")
    if "outside" in statuses and len(term.columns) == 1:
        given = next(each for each in tables.inputs if each.name in term.columns)
        remarks.append(
            f"{term.name} is far outside the training range, {given.low:.12g} to"
            f" {given.high:.12g}. Check its unit."
        )
    if isinstance(term, Words) and term.letters:
        return remarks
    if unseen := [shorten(str(step.value), 40) for step in steps if step.status == "unseen"]:
        shown, rest = ", ".join(unseen[:_MOST_WORDS]), len(unseen) - _MOST_WORDS
        remarks.append(
            f"Words of {term.name} outside the vocabulary are left out: {shown}"
            + (f" and {count(rest)} more." if rest > 0 else ".")
            if isinstance(term, Words)
            else f"{term.name} = {shown} was never seen in training, so its factor is left out."
        )
    return remarks


_MOST_LINES = 15
_MOST_CLASSES = 3
_MOST_RUNNERS_UP = 5


@dataclass(frozen=True, eq=False)
class Calculation:
    tables: DerivedTables
    factors: Factors
    lines: list[Factor]
    """The evidence to show: all of it, or the most telling lines and one for the rest."""
    products: Floats
    """The log of each class's numerator."""
    posteriors: Floats
    decision: int
    ranked: list[int]
    """The predicted class, then the others from the likeliest down."""
    shown: list[int]
    """The classes that get a column."""

    @property
    def has_powers(self) -> bool:
        """Whether a factor is other than its likelihood, taken once for each use."""
        steps = (line.step for line in self.factors.used if line.step)
        return is_tuned(self.tables) or any(step.power != step.times for step in steps)


def calculate(scorer: Scorer, row: pa.Table, everything: bool = False) -> Calculation:
    """The calculation for a row that has been read. It may lack some of the model's columns."""
    tables, [steps] = scorer.tables, scorer.steps(row, partial=True)
    factors, prediction = _factors(tables, steps), scorer.predict(scorer.encode(row, partial=True))
    products, posteriors = prediction.joint[0], prediction.posteriors[0]
    decision = int(prediction.chosen[0])
    ranked = sorted(tables.classes.preference, key=lambda at: (at != decision, -products[at]))
    few = everything or len(ranked) <= _MOST_CLASSES
    lines = factors.used if everything else _most_telling(factors.used, *ranked[:2])
    shown = sorted(ranked) if few else ranked[:2]
    return Calculation(tables, factors, lines, products, posteriors, decision, ranked, shown)


def _most_telling(lines: list[Factor], winner: int, rival: int) -> list[Factor]:
    if len(lines) <= _MOST_LINES + 1:
        return lines
    kept = set(sorted(lines, key=lambda line: -abs(line.log_odds(winner, rival)))[:_MOST_LINES])
    rest = [line.logs for line in lines if line not in kept]
    others = Factor(f"{len(rest):,} weaker factors", np.sum(rest, axis=0))
    return [*(line for line in lines if line in kept), others]


def print_calculation(worked: Calculation) -> None:
    tables, lines = worked.tables, [*worked.lines, *worked.factors.start]
    labels = [*(line.label for line in lines), "Product", "Posterior"]
    if tables.classes.has_costs:
        labels.append("Expected cost")
    names = [TextColumn(tables.settings.target, labels)]
    if worked.has_powers:
        powers = [f"{line.step.power:.4g}" if line.step else "" for line in lines]
        names.append(TextColumn("power", powers + [""] * (len(labels) - len(lines)), right=True))
    columns = [_class_column(worked, lines, index, True) for index in worked.shown]
    if not layout.fits([*names, *columns]):
        # Comparing classes matters most, so they stay side by side and the workings move out.
        _print_workings(worked, [line for line in lines if line.workings])
        columns = [_class_column(worked, lines, index, False) for index in worked.shown]
    layout.table([*names, *columns], repeat=len(names), rules=[len(lines)])
    layout.say()
    for remark in _remarks(worked):
        layout.say(remark)
    layout.say(_verdict(worked), "bold")
    _print_pairs(worked)


def _print_pairs(worked: Calculation) -> None:
    cells = [
        (step.term, step.term.index, step.code)
        for step in (line.step for line in worked.lines)
        if step
        and isinstance(step.term, Lookup)
        and isinstance(step.term.index, Pair)
        and step.code is not None
    ]
    if cells:
        layout.heading("The pairs")
        layout.say(PAIR_MEANING)
    for cell in cells:
        print_pair_margins(worked.tables, *cell, worked.shown)


def _print_workings(worked: Calculation, lines: Sequence[Factor]) -> None:
    headings = [worked.tables.classes.labels[at] for at in worked.shown]
    rows = ([line.label, *(line.workings[at] for at in worked.shown)] for line in lines)
    layout.figures([worked.tables.settings.target, *headings], rows)
    layout.say()


def _figures(
    lines: Sequence[Factor], index: int, workings: bool, has_powers: bool
) -> Iterator[str]:
    """Each line's working, its likelihood and, where there are powers, the factor that follows."""
    factors = [from_log(line.logs[index]) for line in lines]
    widest = max(map(len, factors))
    for line, factor in zip(lines, factors, strict=True):
        figure, working = f"{factor:>{widest}}", line.workings[index] if line.workings else ""
        if line.step and line.step.likelihood is not None:
            if has_powers:
                figure = f"{from_log(float(log(line.step.likelihood)[index]))} → {figure}"
            elif line.step.times > 1:
                working = f"({working})^{line.step.times}"
        yield f"{working} = {figure}" if workings and working else figure


def _class_column(
    worked: Calculation, lines: Sequence[Factor], index: int, workings: bool
) -> TextColumn:
    cells: list[Cell] = list(_figures(lines, index, workings, worked.has_powers))
    classes = worked.tables.classes
    style = "bold green" if index == worked.decision else ""
    cells += [from_log(worked.products[index]), Styled(percent(worked.posteriors[index]), style)]
    if classes.costs is not None and classes.has_costs:
        cost = float(worked.posteriors @ classes.costs[:, index])
        cells.append("-" if math.isnan(cost) else measure(cost))
    return TextColumn(classes.labels[index], cells, right=True)


def _remarks(worked: Calculation) -> list[str]:
    tables, remarks = worked.tables, list(worked.factors.remarks)
    for family in dict.fromkeys(term.family for term in tables.curves):
        written = family.notation.format(mean="mean", variance="variance")
        remarks.append(f"{written} is the height of the class's {family.title} at the value.")
    if any(term.smoothed is not None for term in tables.lookups):
        remarks.append("A bin shares its rows with its neighbours, so its count is not whole.")
    if any(term.rule == "damped" for term in tables.texts):
        remarks.append("A word's power is its table's, over the square root of the words known.")
    if any(term.letters for term in tables.texts):
        remarks.append("The letters of a word are the product of its runs' likelihoods.")
    if any(term.rule == "complement" for term in tables.texts):
        remarks.append("A word's factor is 1 over its likelihood in all the other classes.")
    if tables.settings.smoothing == "prior":
        remarks.append("Smoothing adds to each class's counts in proportion to the class's size.")
    if worked.has_powers:
        remarks.append("After → is the likelihood raised to its power. Those factors multiply.")
    if (evidence := float(np.logaddexp.reduce(worked.products))) > -math.inf:
        remarks.append(
            f"Posterior = product / P(E), where P(E) = {from_log(evidence)} is the products' sum."
        )
    if hidden := [index for index in worked.ranked if index not in worked.shown]:
        named, rest = hidden[:_MOST_RUNNERS_UP], hidden[_MOST_RUNNERS_UP:]
        shares = [f"{tables.classes.labels[at]} {percent(worked.posteriors[at])}" for at in named]
        if rest:
            together = percent(worked.posteriors[rest].sum())
            shares.append(f"and {together} for {counted(len(rest), 'other')}")
        remarks.append(f"Other classes: {', '.join(shares)}.")
    if hidden or worked.lines is not worked.factors.used:
        remarks.append("--all shows every factor and class.")
    return remarks


def _verdict(worked: Calculation) -> str:
    tables, first = worked.tables, worked.ranked[0]
    label, share = tables.classes.labels[first], percent(worked.posteriors[first])
    if np.isnan(worked.posteriors).all():
        return "No prediction: every product is 0. An alpha above 0 rules no class out."
    if worked.decision < 0:
        least = percent(tables.settings.min_confidence)
        return f"No prediction: {label} has {share}, below the minimum confidence of {least}."
    classes, why = tables.classes, ", which has the least expected cost" * tables.classes.has_costs
    if classes.threshold is not None and classes.positive is not None:
        reach = "reaches" if first == classes.positive else "is below"
        sought = classes.labels[classes.positive]
        why = f", as {sought} {reach} the threshold of {percent(classes.threshold)}"
    return f"Prediction: {label} ({share}){why}"
