"""From a model's stored rows to its derived tables, by the macros in `sql/`."""

from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.core.derived import Classes, DerivedTables, Input, ReadAs, Role, Settings
from nbsql.core.indexes import Edges, Keys
from nbsql.core.terms import Curve, Floats, Lookup, Term, Words
from nbsql.engine import private
from nbsql.engine.quoting import literal
from nbsql.kinds.numeric import NORMAL

Connection = duckdb.DuckDBPyConnection

_STAGES = """
CREATE OR REPLACE TEMP TABLE opened AS FROM _nb_open('given', {name});
CREATE OR REPLACE TEMP TABLE classes AS FROM _nb_classes('opened');
CREATE OR REPLACE TEMP TABLE categories AS FROM _nb_categories('opened');
"""


def derive(rows: pa.Table, class_type: str, name: str) -> DerivedTables:
    """Check a model and work out its tables. Errors call the model `name`."""
    with private.session(rows) as con:
        con.execute(_STAGES.format(name=literal(name))).fetchall()
        settings = _settings(con)
        classes = _classes(con, class_type, settings)
        listed = "FROM _nb_features('opened', 'categories') ORDER BY position"
        roles = tuple(Role(*row[1:]) for row in con.sql(listed).fetchall())
        kinds = {role.kind for role in roles}
        width = len(classes.labels)
        found: list[Term] = []
        if kinds & {"categorical", "binned"}:
            found += _lookups(con, width)
        if "numeric" in kinds:
            found += _gaussians(con)
        if "text" in kinds:
            found += _words(con, width, settings)
    by_name = {term.name: term for term in found}
    terms = tuple(by_name[role.feature] for role in roles if role.kind != "ignored")
    read_as: dict[str, ReadAs] = {
        "categorical": "label",
        "numeric": "number",
        "binned": "number",
        "text": "text",
    }
    inputs = tuple(Input(r.feature, read_as[r.kind]) for r in roles if r.kind != "ignored")
    return DerivedTables(settings, classes, roles, terms, inputs)


def _settings(con: Connection) -> Settings:
    vocabulary = "SELECT list(value ORDER BY value) FROM opened WHERE section = 'vocabulary'"
    query = f"SELECT * EXCLUDE (positive, threshold), ({vocabulary}) AS vocabulary FROM _nb_settings('opened')"
    [row] = con.sql(query).to_arrow_table().to_pylist()
    return Settings(**row | {"vocabulary": row["vocabulary"] and tuple(row["vocabulary"])})


def _classes(con: Connection, class_type: str, settings: Settings) -> Classes:
    listed = "SELECT class::VARCHAR, n, prior FROM classes ORDER BY class_index"
    labels, n, priors = zip(*con.sql(listed).fetchall(), strict=True)
    matches = dict(con.sql("FROM _nb_class_matches('classes')").fetchall())
    [(given, skipped)] = con.sql(
        "SELECT bool_or(section = 'prior'),"
        " coalesce(sum(n) FILTER (section = 'class' AND class IS NULL), 0) FROM opened"
    ).fetchall()
    case = literal(settings.case_sensitive)
    priced = f"SELECT _nb_key(class, {case}), _nb_key(value, {case}), n FROM opened"
    entries = con.sql(f"{priced} WHERE section = 'cost'").fetchall()
    costs = None
    if entries:
        costs = 1 - np.eye(len(labels))
        for actual, predicted, cost in entries:
            costs[matches[actual], matches[predicted]] = cost
    preference = tuple(sorted(range(len(labels)), key=lambda index: -priors[index]))
    return Classes(
        labels,
        class_type,
        matches,
        np.array(n),
        np.array(priors),
        given,
        preference,
        costs,
        skipped,
        positive=1 if len(labels) == 2 else None,
    )


def _grids(con: Connection, source: str, width: int) -> dict[str, tuple[Floats, Floats, Floats]]:
    """Each feature's counts, totals and probabilities, from a table with a row per cell."""
    cells = con.sql(
        f"SELECT f.position, index * {width} + class_index AS cell, n, total, probability"
        f" FROM {source} JOIN _nb_feature_order('opened') f USING (feature)"
    ).fetchnumpy()
    names = dict(con.sql("SELECT position, feature FROM _nb_feature_order('opened')").fetchall())
    positions, sizes = np.unique(cells["position"], return_counts=True)
    starts = np.cumsum(sizes) - sizes
    places = starts[np.searchsorted(positions, cells["position"])] + cells["cell"]
    n, total, probability = np.empty((3, len(places)))
    n[places], total[places] = cells["n"], cells["total"]
    probability[places] = cells["probability"]
    return {
        names[position]: (
            n[start:end].reshape(-1, width),
            total[start : start + width].copy(),
            probability[start:end].reshape(-1, width),
        )
        for position, start, end in zip(positions, starts, starts + sizes, strict=True)
    }


def _per_feature(con: Connection, columns: str, source: str) -> dict[str, list[Any]]:
    rows = con.sql(f"SELECT feature, {columns} FROM {source} GROUP BY feature").fetchall()
    return {feature: rest for feature, *rest in rows}


def _lookups(con: Connection, width: int) -> Iterator[Lookup]:
    grids = _grids(con, "_nb_likelihoods('opened', 'classes', 'categories')", width)
    in_order = "list(value ORDER BY index)"
    matched = _per_feature(
        con,
        "list(key), list(index), bool_and(NOT coalesce(isfinite(try_cast(key AS DOUBLE)), false))",
        "_nb_value_matches('categories')",
    )
    for name, (values,) in _per_feature(con, in_order, "categories").items():
        keys, indexes, all_words = matched[name]
        matches = dict(sorted(zip(keys, indexes, strict=True)))
        n, total, probability = grids[name]
        yield Lookup(
            name, Keys(name, tuple(values), matches, all_words), n, total, len(n), probability
        )
    bins = _per_feature(con, f"{in_order}, list(low ORDER BY index)", "_nb_bins('opened')")
    for name, (values, lows) in bins.items():
        n, total, probability = grids[name]
        index = Edges(name, tuple(values), np.array(lows[1:], float))
        yield Lookup(name, index, n, total, len(n), probability)


def _gaussians(con: Connection) -> Iterator[Curve]:
    columns = "list(COLUMNS(['n', 'mean', 'variance', 'note']) ORDER BY class_index)"
    curves = _per_feature(con, columns, "_nb_curves('opened', 'classes')")
    for name, (n, mean, variance, notes) in curves.items():
        yield Curve(
            name,
            NORMAL,
            np.array(n),
            np.array(mean),
            np.array(mean),
            np.array(variance),
            tuple(notes),
        )


def _words(con: Connection, width: int, settings: Settings) -> Iterator[Words]:
    con.execute("CREATE OR REPLACE TEMP TABLE vocabulary AS FROM _nb_vocabulary('opened')")
    grids = _grids(con, "_nb_word_likelihoods('opened', 'classes', 'vocabulary')", width)
    for name, (words,) in _per_feature(con, "list(word ORDER BY index)", "vocabulary").items():
        n, total, probability = grids[name]
        rule, lengths = settings.text_model, (1, 2)[: settings.ngrams]
        k = len(words) if rule == "multinomial" else 2
        yield Words(name, name, rule, lengths, tuple(words), n, total, k, probability)
