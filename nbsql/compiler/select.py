"""Bayes' rule as a chain of named steps, the same in every dialect."""

from collections.abc import Sequence

import numpy as np

from nbsql.compiler.dialect import BREAK, Dialect, Stage
from nbsql.compiler.terms import TermWriter, working_name
from nbsql.model.bayes import log
from nbsql.model.derived import TIE, Classes, DerivedTables

# Engines limit how deep an expression may nest, and a + b + c nests once per term.
_TERMS_PER_BRACKET = 32


def write_select(tables: DerivedTables, source: str, sql: Dialect) -> str:
    """The query that scores the FROM item `source`."""
    return sql.query(source, *calculation(tables, sql))


def calculation(tables: DerivedTables, sql: Dialect) -> tuple[list[Stage], dict[str, str]]:
    """The stages that add working columns to the rows, and the answers made of those."""
    tables.require_two_classes()
    classes, writer = tables.classes, TermWriter(tables, sql)
    factors = [writer.logs(term) for term in tables.terms if term.power]
    scores, shares, posteriors = (_names(stem, classes.labels) for stem in ("log", "share", "p"))
    numerators = {
        score: _sum([sql.double(start), *logs])
        for score, start, *logs in zip(scores, log(classes.start), *factors, strict=True)
    }
    merits, merit_stages = _merits(classes, scores, posteriors, sql)
    stages = [
        *writer.stages,
        Stage("_nb_logs", "Per class, the log of its prior times its factors", numerators),
        Stage(
            "_nb_peak",
            "The largest of those; NULL if every class is impossible",
            {"_nb_largest": f"nullif(greatest({', '.join(scores)}), {sql.double(-np.inf)})"},
        ),
        Stage(
            "_nb_shares",
            "Out of logs, relative to the largest so that nothing underflows",
            {a: sql.exp(f"{b} - _nb_largest") for a, b in zip(shares, scores, strict=True)},
        ),
        Stage("_nb_sum", "Their sum", {"_nb_total": _sum(shares)}),
        Stage(
            "_nb_posteriors",
            "The posteriors",
            {p: f"{share} / _nb_total" for p, share in zip(posteriors, shares, strict=True)},
        ),
        *merit_stages,
        Stage(
            "_nb_choice",
            "The best class is the first to come within rounding of this",
            {"_nb_best": f"greatest({', '.join(merits)}) - {sql.double(TIE)}"},
        ),
    ]
    answers = {"predicted": _decision(tables, merits, sql)}
    answers |= dict(zip(map(sql.identifier, classes.posterior_columns), posteriors, strict=True))
    return [stage for stage in stages if stage.columns], answers


def _names(stem: str, titles: Sequence[str]) -> list[str]:
    return [working_name(stem, number, title) for number, title in enumerate(titles, 1)]


def _sum(terms: list[str]) -> str:
    if len(terms) <= _TERMS_PER_BRACKET:
        return f"{BREAK}+ ".join(terms)
    starts = range(0, len(terms), _TERMS_PER_BRACKET)
    return _sum([f"({_sum(terms[start : start + _TERMS_PER_BRACKET])})" for start in starts])


def _merits(
    classes: Classes, scores: list[str], posteriors: list[str], sql: Dialect
) -> tuple[list[str], list[Stage]]:
    """The columns of which the largest wins, and the stage that makes them if costs apply."""
    if classes.costs is None:
        # The logs rank as the posteriors do, so a query for the class alone need not leave them.
        return [f"{score} - _nb_largest" for score in scores], []
    # Equal costs would give 1 - p, so only the costs that differ from those need writing.
    extra = classes.costs - (1 - np.eye(len(posteriors)))
    scale = sql.double(classes.costs.max() or 1)
    merits = {}
    for name, own, column in zip(_names("merit", classes.labels), posteriors, extra.T, strict=True):
        changes = [f"{sql.double(-column[a])} * {posteriors[a]}" for a in np.flatnonzero(column)]
        merits[name] = f"({_sum([own, *changes])}) / {scale}"
    comment = "1 less the expected cost of predicting each class, in units of the largest cost"
    return list(merits), [Stage("_nb_merits", comment, merits)]


def _decision(tables: DerivedTables, merits: list[str], sql: Dialect) -> str:
    classes, confidence = tables.classes, tables.settings.min_confidence
    # The largest share is 1, so the largest posterior is 1 / total.
    choices = [f"WHEN 1 / _nb_total < {sql.double(confidence - TIE)} THEN NULL"] * (confidence > 0)
    choices += [
        f"WHEN {merits[index]} >= _nb_best THEN {sql.string(classes.labels[index])}"
        for index in classes.preference
    ]
    return sql.label(f"CASE{BREAK}{BREAK.join(choices)} END", classes.type)
