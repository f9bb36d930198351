"""One row's factors, each with the working that gives it: a fraction, or a normal density."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nbsql.cli.views.layout import shorten
from nbsql.core.derived import DerivedTables, Settings
from nbsql.core.figures import count, fraction, measure
from nbsql.core.terms import Curve, Floats, Lookup, Term, Words
from nbsql.engine import private
from nbsql.scoring import Factor, Scorer
from nbsql.scoring.cells import numbers
from nbsql.scoring.scorer import whole

_ABSENT = " (absent)"


@dataclass(frozen=True, eq=False)
class Line:
    """A piece of evidence, or the prior, across all the classes."""

    label: str
    logs: Floats
    workings: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Factors:
    prior: Line
    used: list[Line]
    skipped: list[str]
    """A sentence on each feature, or each text's words, that gave no factor."""


def factors_of(scorer: Scorer, row: pa.Table) -> Factors:
    tables, width = scorer.tables, len(scorer.tables.classes.labels)
    [explained] = scorer.explain(row)
    # nb_explain lists the same lines for each class in turn, the prior first.
    size = len(explained) // width
    logs = np.reshape([factor.log_factor for factor in explained], (width, size)).T
    by_feature: dict[str | None, list[tuple[Factor, Floats]]] = {}
    for factor, across in zip(explained[:size], logs, strict=True):
        by_feature.setdefault(factor.feature, []).append((factor, across))
    used, skipped = [], []
    for term in tables.terms:
        lines = by_feature.get(term.name, [])
        counting = [(str(each.value), across) for each, across in lines if each.status == "used"]
        if counting:
            used += _lines(term, tables, counting, whole(row[term.name]))
        if any(each.status == "missing" for each, _ in lines):
            skipped.append(f"{term.name} is missing, so its factor is left out.")
        if unseen := [str(each.value) for each, _ in lines if each.status == "unseen"]:
            skipped.append(_unseen(term, unseen))
    return Factors(Line("Prior", logs[0], _prior_workings(tables)), used, skipped)


def _prior_workings(tables: DerivedTables) -> list[str]:
    classes = tables.classes
    total = classes.n.sum()
    return ["given" if classes.priors_given else fraction(n, total) for n in classes.n]


def _unseen(term: Term, values: list[str]) -> str:
    shown = ", ".join(shorten(value, 40) for value in values[:12])
    if not isinstance(term, Words):
        return f"{term.name} = {shown} was never seen in training, so its factor is left out."
    more = f" and {count(len(values) - 12)} more" if len(values) > 12 else ""
    return f"Words of {term.name} outside the vocabulary are left out: {shown}{more}."


def likelihoods(term: Lookup | Words, index: int, settings: Settings) -> list[str]:
    """The fraction of one value or word in each class."""
    is_yes_or_no = isinstance(term, Words) and settings.text_model != "multinomial"
    k = 2 if is_yes_or_no else len(term.n)
    counts = zip(term.n[index], term.total, strict=True)
    return [fraction(n, total, k, settings.alpha) for n, total in counts]


def _lines(
    term: Term, tables: DerivedTables, found: list[tuple[str, Floats]], cell: pa.Array
) -> list[Line]:
    if isinstance(term, Words):
        return _word_lines(term, tables, found, cell)
    [(value, logs)] = found
    if isinstance(term, Curve):
        curves = zip(term.mean, term.variance, strict=True)
        workings = [f"N({measure(mean)}, {measure(variance)})" for mean, variance in curves]
    else:
        workings = likelihoods(term, term.values.index(value), tables.settings)
        if term.edges is not None:
            value = f"{numbers(cell, term.name)[0]:.12g} ({value})"
    return [Line(f"{term.name} = {shorten(value, 60)}", logs, workings)]


def _word_lines(
    term: Words, tables: DerivedTables, found: list[tuple[str, Floats]], cell: pa.Array
) -> list[Line]:
    settings, subject = tables.settings, f"{term.name} " if len(tables.terms) > 1 else ""
    indexes = {word: index for index, word in enumerate(term.words)}
    uses = Counter(private.tokens(cell, settings.ngrams)[0])
    lines = []
    for value, logs in found:
        word = value.removesuffix(_ABSENT)
        if word not in indexes:
            lines.append(Line(f"{subject}{value}", logs))
            continue
        workings = likelihoods(term, indexes[word], settings)
        label = f'{subject}has "{shorten(word, 40)}"'
        if word != value:
            label, workings = f'{subject}lacks "{word}"', [f"1-{each}" for each in workings]
        elif settings.text_model == "multinomial" and uses[word] > 1:
            label += f" {count(uses[word])} times"
            workings = [f"({each})^{uses[word]}" for each in workings]
        lines.append(Line(label, logs, workings))
    return lines


def lean(line: Line, winner: int, rival: int) -> float:
    """The log of how many times likelier the line is in one class than in another."""
    first, second = float(line.logs[winner]), float(line.logs[rival])
    return 0.0 if first == second == -math.inf else first - second
