"""Bayes' rule as a chain of named steps, the same in every dialect."""

from dataclasses import dataclass
from typing import assert_never

import numpy as np

from nbsql.compiler.dialect import Dialect, case
from nbsql.compiler.reading import CellReader
from nbsql.engine.arrays import Floats
from nbsql.model.bayes import log
from nbsql.model.derived import TIE, DerivedTables
from nbsql.model.terms import (
    Curve,
    DatePart,
    Edges,
    Index,
    Keys,
    Lookup,
    Pair,
    Term,
    Words,
    WordWeights,
)

# Engines limit how deep an expression may nest, and a + b + c nests once for each term.
_TERMS_PER_BRACKET = 32
_MOST_FRACTIONS = 64


@dataclass(frozen=True)
class Answers:
    """SQL for a row's results, from the columns that the steps add."""

    predicted: str
    """The class, as text."""
    confidence: str
    """The posterior of that class, or the largest if no class is predicted."""
    posteriors: list[str]


def calculate(tables: DerivedTables, reader: CellReader) -> Answers:
    """Add the steps that lead from the cells to the posteriors and the prediction."""
    tables.require_two_classes()
    sql, classes, likelihoods = reader.sql, tables.classes, Likelihoods(reader)
    factors = [likelihoods.logs(term) for term in reader.terms]
    prior = "the prior" if classes.offsets is None else "the prior, times an offset"
    joint = []
    for label, start, *logs in zip(classes.labels, classes.start[:, None], *factors, strict=True):
        if counts := _whole(start, classes.n.sum()):
            first = f"ln({sql.double(counts[0])} / {counts[-1]})"
        else:
            first = sql.double(log(start)[0])
        joint.append(sql.add("likelihoods", "log", label, _sum([f"{first} -- {prior}", *logs])))
    normalise = _two_posteriors if len(joint) == 2 else _many_posteriors
    posteriors, largest, leads = normalise(sql, classes.labels, joint)

    # The logs rank as the posteriors do, so a query for the class alone needs no exp().
    wins = [f"{lead} >= {-TIE}" for lead in leads]
    if classes.costs is not None:
        wins = _cheapest(sql, classes.labels, classes.costs, posteriors)
    least = tables.settings.min_confidence

    def choose(results: list[str], if_unsure: str) -> str:
        unsure = [f"WHEN {largest} < {sql.double(least - TIE)} THEN {if_unsure}"] if least else []
        return case([*unsure, *(f"WHEN {wins[c]} THEN {results[c]}" for c in classes.preference)])

    predicted = choose([sql.string(label) for label in classes.labels], "NULL")
    return Answers(predicted, choose(posteriors, largest), posteriors)


def _two_posteriors(
    sql: Dialect, labels: tuple[str, ...], joint: list[str]
) -> tuple[list[str], str, list[str]]:
    """Return the posteriors, the largest of them, and each class's log less its rival's."""
    odds = f"nullif({joint[0]} - {joint[1]}, {sql.double(np.nan)})"
    odds = sql.add("odds", "log odds", labels[0], odds)
    return (
        [sql.chance(f"-{odds}"), sql.chance(odds)],
        sql.chance(f"-abs({odds})"),
        [odds, f"-{odds}"],
    )


def _many_posteriors(
    sql: Dialect, labels: tuple[str, ...], joint: list[str]
) -> tuple[list[str], str, list[str]]:
    """Return the posteriors, the largest of them, and each class's log less the largest log."""
    best = f"nullif(greatest({', '.join(joint)}), {sql.double(-np.inf)})"
    best = sql.add("best", "largest log", "", best)
    leads = [f"{each} - {best}" for each in joint]
    products = [
        sql.add("products", "product", label, sql.exp(lead))
        for label, lead in zip(labels, leads, strict=True)
    ]
    total = sql.add("evidence", "sum of products", "", _sum(products, " + "))
    return [f"{product} / {total}" for product in products], f"1 / {total}", leads


def answer_columns(tables: DerivedTables, reader: CellReader) -> dict[str, str]:
    """Add the steps, and return SQL for `predicted` and each `p_<class>`, by name."""
    sql, classes, answers = reader.sql, tables.classes, calculate(tables, reader)
    names = map(sql.identifier, classes.posterior_columns)
    posteriors = dict(zip(names, answers.posteriors, strict=True))
    return {"predicted": sql.label(answers.predicted, classes.type), **posteriors}


def _cheapest(
    sql: Dialect, labels: tuple[str, ...], costs: Floats, posteriors: list[str]
) -> list[str]:
    """Return, for each class, whether predicting it has the least expected cost."""
    # Equal costs would give 1 - p, so only the costs that differ from those need writing.
    extra, scale = costs - (1 - np.eye(len(labels))), sql.double(costs.max() or 1)
    gains = []
    for label, own, column in zip(labels, posteriors, extra.T, strict=True):
        changes = [f"{sql.double(-column[a])} * {posteriors[a]}" for a in np.flatnonzero(column)]
        gains.append(sql.add("gains", "gain", label, f"({_sum([own, *changes])}) / {scale}"))
    best = sql.add("choice", "largest gain", "", f"greatest({', '.join(gains)})")
    return [f"{gain} >= {best} - {TIE}" for gain in gains]


def _sum(terms: list[str], plus: str = "\n  + ") -> str:
    if len(terms) == 1:
        return terms[0] + "\n" * (" -- " in terms[0])
    if len(terms) <= _TERMS_PER_BRACKET:
        return plus.join(terms)
    starts = range(0, len(terms), _TERMS_PER_BRACKET)
    return _sum([f"({_sum(terms[at : at + _TERMS_PER_BRACKET], plus)})" for at in starts], plus)


def _whole(shares: Floats, total: float) -> list[int]:
    """Return the shares' numerators and then `total`, if all are whole and above 0; else none."""
    counts = np.append(shares, 1) * total
    whole = counts.round()
    exact = 1 <= whole.min() <= whole.max() < 1e9 and np.allclose(counts, whole, 1e-14, 0)
    return whole.astype(int).tolist() if exact else []


class Likelihoods:
    """Writes each term's log likelihoods, and adds the columns for the codes that they need."""

    def __init__(self, reader: CellReader) -> None:
        self._reader, self._sql = reader, reader.sql
        self._bins: dict[tuple[str, tuple[str, ...]], str] = {}

    def logs(self, term: Term) -> list[str]:
        """Return, per class, the power times the log likelihood; 0 where the cell is skipped."""
        match term:
            case Lookup():
                return self._lookup(term)
            case Curve():
                return self._curve(term)
            case Words():
                return self._words(term)
            case _:
                assert_never(term)

    def _lookup(self, term: Lookup) -> list[str]:
        sql, code, logs = self._sql, self._code(term.index), []
        # Where somebody may check them by hand, likelihoods are written as the lecture's fractions.
        legible = term.power == 1 and len(term.values) <= _MOST_FRACTIONS and not self._reader.defer
        totals = (term.out_of + term.alpha * term.k)[0]
        for likelihoods, total in zip(term.probability.T, totals, strict=True):
            if legible and (counts := _whole(likelihoods, total)):
                logs.append(sql.log_fraction(counts, code))
            else:
                # 14 decimals are far finer than a tie.
                rounded = (term.power * log(likelihoods)).round(14)
                logs.append(sql.element(np.append(rounded, 0), code))
        return logs

    def _code(self, index: Index) -> str:
        """Return the name of the column that holds a row's position in a table of likelihoods."""
        add = self._sql.add
        match index:
            case Keys():
                return self._reader.codes[index.column]
            case Edges():
                if (key := (index.column, index.values)) not in self._bins:
                    self._bins[key] = add("codes", "bin code", index.column, self._bin(index))
                return self._bins[key]
            case DatePart():
                return add("codes", f"{index.part} code", index.column, self._date_part(index))
            case Pair(first, second):
                title = f"{first.column}, {second.column}"
                return add("pair_codes", "code", title, self._pair(index))
            case _:
                assert_never(index)

    # The code after the last bin or part is that of a gap: a value if gaps count, or else skipped.
    def _bin(self, index: Edges) -> str:
        x = self._reader.numbers[index.column]
        missing = f"WHEN {x} IS NULL THEN {len(index.edges) + 2}"
        return case([missing], self._sql.bin(x, index.edges))

    def _date_part(self, index: DatePart) -> str:
        part = self._sql.date_part(self._reader.dates[index.column], index.part)
        numbers = enumerate((*index.numbers, -1), 1)
        whens = " ".join(f"WHEN {number} THEN {code}" for code, number in numbers)
        return f"CASE coalesce({part}, -1) {whens} ELSE {len(index.values) + 1} END"

    def _pair(self, index: Pair) -> str:
        first, second = self._code(index.first), self._code(index.second)
        rows, columns = len(index.first.values), len(index.second.values)
        skipped = f"WHEN {first} > {rows} OR {second} > {columns} THEN {rows * columns + 1}"
        return case([skipped], f"({first} - 1) * {columns} + {second}")

    def _curve(self, curve: Curve) -> list[str]:
        # A count's ln x! is the same in every class, so it cancels.
        sql, x, shape = self._sql, self._reader.numbers[curve.name], curve.quadratic
        scaled = curve.power * np.array([shape.constant, shape.linear, shape.square])
        logs, brief = [], self._reader.columns[curve.name].type is None
        for centre, (constant, linear, square) in zip(shape.centre, scaled.T, strict=True):
            gap = f"({x} {'+' if centre < 0 else '-'} {sql.double(abs(centre))})" if centre else x
            density = sql.double(constant)
            if linear:
                density += f" + CASE WHEN {gap} = 0 THEN 0 ELSE {gap} * {sql.double(linear)} END"
            if square:
                density += f" - {sql.double(-square)} * {sql.square(gap, -square, brief)}"
            logs.append(f"coalesce({density}, 0)")
        return logs

    def _words(self, term: Words) -> list[str]:
        sql, words = self._sql, self._reader.words[term.column]
        tokens = sql.cut(words, max(term.lengths), term.letters)
        weights = WordWeights.of(term, term.rule)
        known, each = term.words, weights.each
        required = np.empty((0, 0))
        if term.rule == "bernoulli":
            # Every text also has the empty token, whose weight is that of having no word. Under
            # `required`, a text's total is below 0 if it lacks a word that the class always has.
            tokens = f"CASE WHEN {words} IS NOT NULL THEN array_append({tokens}, '') END"
            known, each = (*known, ""), np.vstack([each, weights.start])
            if weights.required.any():
                required = np.vstack([weights.required, -weights.required.sum(axis=0)], dtype=float)
        lists = [*(term.power * each.T), *required.T]
        size, totals = sql.totals(term.name, tokens, known, lists, once=not term.repeats)
        logs, lacking = totals[: each.shape[1]], totals[each.shape[1] :]
        if term.rule == "damped":
            return [f"{total} / sqrt(greatest({size}, 1))" for total in logs]
        if lacking:
            never = (f"WHEN {total} < 0 THEN {sql.double(-np.inf)}" for total in lacking)
            return [case([when], total) for when, total in zip(never, logs, strict=True)]
        return logs
