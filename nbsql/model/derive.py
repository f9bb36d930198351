"""From a model's stored rows to its derived tables.

SQL says what the classes, features and values are, and `kinds` makes a term of each feature's
statistics. Planning a query costs more than running it on a model, so the queries are few, and
those for texts and pairs run only where the model has some.
"""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pyarrow as pa

from nbsql.engine import private
from nbsql.engine.arrays import Floats
from nbsql.engine.private import Connection
from nbsql.engine.quoting import call, literal
from nbsql.model.derived import Classes, DerivedTables, Input, Role, Settings
from nbsql.model.kinds import KINDS, Feature, Statistics
from nbsql.model.stored import formats_of
from nbsql.model.terms import Axis, Edges, Keys

_HEADER = """
SELECT header FROM (
  FROM _nb_settings('opened'), (
    SELECT list(value) FILTER (section = 'vocabulary') AS vocabulary,
      coalesce(sum(n) FILTER (section = 'class' AND class IS NULL), 0) AS skipped,
      list(DISTINCT section) AS sections
    FROM opened)) header"""
# The classes are matched as a feature's values are, under the name ''.
_MATCHES = """
WITH keys AS (
  SELECT feature, key, index FROM categories UNION ALL SELECT '', key, class_index FROM classes)
SELECT feature, list(key), list(index), NOT bool_or(isfinite(try_cast(key AS DOUBLE)) IS TRUE)
FROM _nb_value_matches('keys') WHERE feature || key <> '' GROUP BY feature"""
_COUNTS = """
SELECT t.position, coalesce(v.index, m.position) AS code, m.class_index, m.n
FROM _nb_by_class('opened', 'classes', ['count', 'given', 'bin', 'word']) m
JOIN features t ON t.feature = m.feature
LEFT JOIN (
  SELECT feature, unnest(stored) AS value, index FROM categories
  UNION ALL SELECT feature, word, index FROM vocabulary
) v ON v.feature = m.feature AND v.value = m.value
WHERE v.index IS NOT NULL OR m.section = 'bin'"""
_PAIR_COUNTS = """
UNION ALL
SELECT t.position, j.index * len(a.names) + j.other, j.class_index, j.n
FROM _nb_joint_counts('opened', 'classes', 'categories', 'axes') j
JOIN features t ON t.feature = j.feature JOIN axes a ON a.feature = j.feature AND a.axis = 2"""
# A text's document counts and a given curve use n, mean and squares too, so one query reads all.
_MOMENTS = """
WITH spelt AS (
  SELECT feature, class_index AS class, coalesce(n, 1) AS n, coalesce(mean, 0) AS mean,
    coalesce(squares, 0) AS squares
  FROM _nb_by_class('opened', 'classes', ['moments', 'documents', 'given']) WHERE value IS NULL)
FROM _nb_pool('spelt')"""
_NO_VOCABULARY = "(SELECT '' AS feature, 0 AS index, '' AS word WHERE false)"
_KINDS = {kind.name: kind for kind in KINDS}


def derive(rows: pa.Table, class_type: str, name: str | None = None) -> DerivedTables:
    """Work out a model's tables. Rows that come with a `name` are checked first, by that name."""
    with private.cursor(stored=rows) as con:
        opened = call("_nb_scaled", "stored") if name is None else call("_nb_open", "stored", name)
        _store(con, opened=opened)
        [(header,)] = con.execute(_HEADER).fetchall()
        has_text = not {"word", "vocabulary"}.isdisjoint(header["sections"])
        _store(
            con,
            classes="_nb_classes('opened')",
            features="_nb_feature_details('opened')",
            categories="_nb_categories('opened')",
            vocabulary="_nb_vocabulary('opened')" if has_text else _NO_VOCABULARY,
            value_names="_nb_value_names('features', 'categories')",
        )
        roles, features = _features(con)
        statistics = _statistics(con, header, class_type, features)
    used = [each for each, role in zip(features, roles, strict=True) if role.kind != "ignored"]
    terms = (replace(_KINDS[f.kind].term(f, statistics), power=f.power) for f in used)
    formats, inputs = formats_of(rows), dict[str, Input]()
    for f in used:
        # A column may be both a category and a text. The category is first, so it reads a label.
        if (read_as := _KINDS[f.kind].read_as) and f.source not in inputs:
            column_format = formats.get(f.source)
            inputs[f.source] = Input(f.source, read_as, column_format, f.low, f.high, f.whole)
    return DerivedTables(
        statistics.settings,
        statistics.classes,
        roles,
        tuple(terms),
        tuple(inputs.values()),
        "given" in header["sections"],
        formats,
    )


def _store(con: Connection, **sources: str) -> None:
    for name, source in sources.items():
        con.execute(f"CREATE TEMP TABLE {name} AS FROM {source}").complete()


def _features(con: Connection) -> tuple[tuple[Role, ...], list[Feature]]:
    """The role and the description of each feature, in order of position."""
    described = ", ".join(f.name if f.name == "names" else f"t.{f.name}" for f in fields(Feature))
    found = con.execute(
        f"SELECT t.position, (r.feature, r.kind, r.n, r.missing, r.note, r.power), ({described})"
        " FROM features t JOIN _nb_roles_of('features', 'categories', 'vocabulary') r"
        " USING (feature) LEFT JOIN value_names USING (feature)"
    ).fetchall()
    found.sort()
    return tuple(Role(*row[1]) for row in found), [Feature(*row[2]) for row in found]


def _statistics(
    con: Connection, header: dict[str, Any], class_type: str, features: list[Feature]
) -> Statistics:
    stored = {field.name: header[field.name] for field in fields(Settings)}
    listed = stored.pop("vocabulary")
    settings = Settings(**stored, vocabulary=tuple(sorted(listed)) if listed else None)
    keys = _keys(con, features)
    classes = _classes(con, header, class_type, dict(keys.pop("").matches))
    axes = _axes(con, keys) if "joint" in header["sections"] else {}
    listing = "SELECT feature, list(word ORDER BY index) FROM vocabulary GROUP BY feature"
    tokens = dict(con.execute(listing).fetchall())

    cells = con.execute(_COUNTS + (_PAIR_COUNTS if axes else "")).fetchnumpy()
    position, *figures = map(np.asarray, cells.values())
    by_position = np.column_stack(figures)[position.argsort(kind="stable")]
    ends = np.bincount(position, minlength=len(features) + 1).cumsum()
    counts = {f.feature: by_position[ends[at] : ends[at + 1]] for at, f in enumerate(features)}

    moments = {f.feature: np.zeros((3, len(classes.labels))) for f in features}
    for feature, label, *own in con.execute(_MOMENTS).fetchall():
        moments[feature][:, label] = own
    return Statistics(settings, classes, counts, moments, keys, axes, tokens)


def _keys(con: Connection, features: list[Feature]) -> dict[str, Keys]:
    """The index of each feature whose values are counted, and under '' that of the classes."""
    by_name, found = {each.feature: each for each in features}, {}
    for name, keys, codes, all_words in con.execute(_MATCHES).fetchall():
        matches, f = dict(sorted(zip(keys, codes, strict=True))), by_name.get(name)
        found[name] = (
            Keys(f.source, tuple(f.names or ()), matches, all_words, f.gaps)
            if f
            else Keys(name, (), matches, all_words)
        )
    return found


def _axes(con: Connection, keys: dict[str, Keys]) -> dict[str, tuple[Axis, Axis]]:
    _store(con, axes="_nb_axes('features', 'value_names')")
    listed = con.execute("SELECT feature, axis, source, names, edges, gaps FROM axes").fetchall()
    axes: dict[tuple[str, int], Axis] = {
        (pair, axis): keys[column]
        if edges is None
        else Edges(column, tuple(names), np.array(edges, float), gaps)
        for pair, axis, column, names, edges, gaps in listed
    }
    return {pair: (axes[pair, 1], axes[pair, 2]) for pair, _ in axes}


def _classes(
    con: Connection, header: dict[str, Any], class_type: str, matches: dict[str, int]
) -> Classes:
    listed = con.execute('SELECT class_index, label, n, prior, "offset", positive FROM classes')
    _, labels, n, priors, offsets, positives = zip(*sorted(listed.fetchall()), strict=True)
    positive = positives.index(True) if any(positives) else None
    sections, threshold = header["sections"], header["threshold"]
    preference = tuple(sorted(range(len(labels)), key=lambda index: -priors[index]))
    costs = _costs(con, header, matches, len(labels)) if "cost" in sections else None
    if threshold is not None and positive is not None:
        # With these costs, the two classes tie exactly at the threshold.
        preference, costs = (positive, 1 - positive), np.zeros((2, 2))
        costs[1 - positive, positive], costs[positive, 1 - positive] = threshold, 1 - threshold
    return Classes(
        labels,
        class_type,
        matches,
        np.array(n),
        np.array(priors),
        "prior" in sections,
        preference,
        costs,
        header["skipped"],
        np.array(offsets) if "offset" in sections else None,
        positive,
        threshold,
    )


def _costs(con: Connection, header: dict[str, Any], matches: dict[str, int], width: int) -> Floats:
    case, costs = literal(header["case_sensitive"]), 1 - np.eye(width)
    for actual, predicted, cost in con.execute(
        f"SELECT _nb_key(class, {case}), _nb_key(value, {case}), n"
        " FROM opened WHERE section = 'cost'"
    ).fetchall():
        costs[matches[actual], matches[predicted]] = cost
    return costs
