"""A model as the lecture's tables, in HTML for a notebook. A large model shows its first part."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from nbsql.core.derived import DerivedTables
from nbsql.core.figures import count, fraction
from nbsql.core.terms import Curve, Floats, Lookup, Term, Words

MOST_CLASSES = 8
MOST_FEATURES = 20
MOST_ROWS = 12
_LONGEST_TEXT = 120

Row = Sequence[str]


def as_html(tables: DerivedTables) -> str:
    """The priors, a table per feature with a column per class, and the ignored columns."""
    classes, settings = tables.classes, tables.settings
    title = (
        f"Naive Bayes model of {settings.target}: {classes.n.sum():,.10g} rows,"
        f" alpha {settings.alpha:g}"
    )
    priors = [["rows", *map(count, _shown(classes.n))], ["prior", *_decimals(classes.priors)]]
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
    heading = [term.name, *tables.classes.labels[:MOST_CLASSES]]
    if isinstance(term, Curve):
        curve = {"mean": term.mean, "variance": term.variance, "std. dev.": np.sqrt(term.variance)}
        lines = [[name, *(f"{x:,.6g}" for x in _shown(row))] for name, row in curve.items()]
        return _table(heading, lines)
    alpha, size = tables.settings.alpha, len(term.n)
    if isinstance(term, Lookup):
        names, k, rest = term.values, size, _more(size - MOST_ROWS, "values", "counts")
        chosen = np.sort(np.argsort(-term.n.sum(axis=1), kind="stable")[:MOST_ROWS])
    else:
        names, rest = term.words, _more(size - MOST_ROWS, "words", "words")
        k = size if tables.settings.text_model == "multinomial" else 2
        telling = term.telling(tables.classes.priors).sum(axis=1)
        chosen = np.argsort(-telling, kind="stable")[:MOST_ROWS]
    rows = [[names[index], *_fractions(term, index, alpha, k)] for index in chosen]
    return _table(heading, rows) + rest


def _fractions(term: Lookup | Words, index: int, alpha: float, k: int) -> Iterable[str]:
    """Each class's likelihood as the slides write it: unreduced, with the correction in sight."""
    cells = zip(term.n[index], term.total, _decimals(term.probability[index]), strict=False)
    return (f"{fraction(n, total, k, alpha)} = {probability}" for n, total, probability in cells)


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
