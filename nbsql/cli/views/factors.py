"""One row's factors, each with the working that gives it: a fraction, or a curve's height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from nbsql.cli.views.layout import shorten
from nbsql.display.workings import workings
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import count, fraction
from nbsql.model.terms import Edges, Floats, Lookup, Term, Words
from nbsql.scoring import Step

_MOST_WORDS = 12


@dataclass(frozen=True, eq=False)
class Factor:
    """A piece of evidence, the prior or the offset, across all the classes."""

    label: str
    logs: Floats
    workings: Sequence[str] = ()
    step: Step | None = None
    """None for the prior, the offset, and a sum of other factors."""

    def lean(self, winner: int, rival: int) -> float:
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


def factors_of(tables: DerivedTables, steps: Sequence[Step]) -> Factors:
    found = Factors([], [], [])
    for term, grouped in groupby(steps, lambda step: step.term):
        own = list(grouped)
        if term is None:
            found.start.extend(_start(tables, step) for step in own)
        elif term.power:
            counting = (step for step in own if step.status in ("used", "outside"))
            found.used.extend(_evidence(tables, term, step) for step in counting)
            found.remarks.extend(_remarks(tables, term, own))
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
    return Factor(label, step.logs, workings(tables, term, step.place), step)


def _word(tables: DerivedTables, term: Words, step: Step) -> Factor:
    subject = f"{term.column} " if len(tables.inputs) > 1 else ""
    if term.letters and not step.absent:
        return Factor(f'{subject}letters of "{shorten(str(step.value), 40)}"', step.logs, step=step)
    if step.place is None:
        return Factor(f"{subject}{step.value}", step.logs, step=step)
    word, fractions = shorten(term.words[step.place], 40), workings(tables, term, step.place)
    if step.absent:
        label, fractions = f'{subject}lacks "{word}"', [f"1-{each}" for each in fractions]
    else:
        label = f'{subject}has "{word}"' + f" {count(step.times)} times" * (step.times > 1)
    return Factor(label, step.logs, fractions, step)


def _remarks(tables: DerivedTables, term: Term, steps: Sequence[Step]) -> list[str]:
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
