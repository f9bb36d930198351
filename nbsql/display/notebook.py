"""A model as the lecture's tables, in HTML for a notebook. A large model shows its first part."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import assert_never

import numpy as np

from nbsql.display.workings import workings
from nbsql.engine.arrays import Floats
from nbsql.model.derived import DerivedTables
from nbsql.model.figures import count
from nbsql.model.terms import Curve, Lookup, Term, Words

MOST_CLASSES = 8
MOST_FEATURES = 20
MOST_ROWS = 12
_LONGEST_TEXT = 120

Row = Sequence[str]


def as_html(tables: DerivedTables) -> str:
    """The priors, a table per feature with a column per class, and the ignored columns."""
    classes, settings = tables.classes, tables.settings
    title, priors = (
        f"Naive Bayes model of {settings.target}",
        [["prior", *_decimals(classes.priors)]],
    )
    if not tables.given:
        title += f": {classes.n.sum():,.10g} rows, alpha {settings.alpha:g}"
        priors.insert(0, ["rows", *map(count, _shown(classes.n))])
    if classes.offsets is not None:
        priors.append(["offset", *_decimals(classes.offsets)])
    ignored = [[role.feature, role.note or ""] for role in tables.roles if role.kind == "ignored"]
    parts = [
        _paragraph(title),
        _more(len(classes.labels) - MOST_CLASSES, "classes", "priors"),
        _table([settings.target, *classes.labels[:MOST_CLASSES]], priors),
        *(_feature(term, tables) for term in tables.terms[:MOST_FEATURES]),
        _more(len(tables.terms) - MOST_FEATURES, "features", "features"),
        _table(["Ignored", "Why"], ignored[:MOST_ROWS]) if ignored else "",
        _more(len(ignored) - MOST_ROWS, "ignored columns", "features"),
    ]
    # These classes keep MathJax from reading the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _feature(term: Term, tables: DerivedTables) -> str:
    power = f" (power {term.power:.3g})" * (term.power != 1)
    heading = [term.name + power, *tables.classes.labels[:MOST_CLASSES]]
    match term:
        case Curve():
            spread = np.sqrt(term.variance)
            curve = {"mean": term.mean, "variance": term.variance, "std. dev.": spread}
            lines = [[name, *(f"{x:,.6g}" for x in _shown(row))] for name, row in curve.items()]
            return _table(heading, lines)
        case Lookup():
            names, rest = term.values, _more(len(term.n) - MOST_ROWS, "values", "counts")
            chosen = np.sort(np.argsort(-term.n.sum(axis=1), kind="stable")[:MOST_ROWS])
        case Words():
            names, rest = term.words, _more(len(term.n) - MOST_ROWS, "words", "words")
            chosen = np.argsort(-term.leaning.max(axis=1), kind="stable")[:MOST_ROWS]
        case _:
            assert_never(term)
    return _table(heading, [[names[at], *_fractions(tables, term, at)] for at in chosen]) + rest


def _fractions(tables: DerivedTables, term: Lookup | Words, code: int) -> Iterable[str]:
    cells = zip(workings(tables, term, code), _decimals(term.probability[code]), strict=False)
    return (f"{working} = {probability}" for working, probability in cells)


def _shown(per_class: Floats) -> list[float]:
    return list(per_class[:MOST_CLASSES])


def _decimals(per_class: Floats) -> list[str]:
    return [f"{p:.3g}" for p in _shown(per_class)]


def _more(left_out: int, what: str, table: str) -> str:
    return _paragraph(f"{left_out:,} more {what} are in model.{table}.") if left_out > 0 else ""


def _paragraph(text: str) -> str:
    return f"<p>{_text(text)}</p>"


def _table(heading: Row, rows: Iterable[Row]) -> str:
    head = "".join(f"<th>{_text(cell)}</th>" for cell in heading)
    body = "".join(
        f"<tr><th>{_text(first)}</th>{''.join(f'<td>{_text(cell)}</td>' for cell in rest)}</tr>"
        for first, *rest in rows
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _text(text: str) -> str:
    return escape(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…")
