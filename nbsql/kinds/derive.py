"""From a model's stored rows to its derived tables, by the macros in `sql/`."""

import numpy as np
import pyarrow as pa

from nbsql.core.derived import Classes, DerivedTables, Input, Role
from nbsql.core.readings import Reading
from nbsql.engine import private
from nbsql.engine.quoting import literal
from nbsql.kinds import KINDS
from nbsql.kinds.opened import OpenedModel

_BY_NAME = {kind.name: kind for kind in KINDS}


def derive(rows: pa.Table, class_type: str, name: str) -> DerivedTables:
    """Check a model and work out its tables. Errors call the model `name`."""
    with private.session(rows) as con:
        model = OpenedModel(con, name)
        listed = "FROM _nb_roles_of('terms', 'categories', 'vocabulary') ORDER BY position"
        roles = tuple(Role(*row[1:]) for row in model.ask(listed).fetchall())
        used = [
            (_BY_NAME[role.kind], model.entries[role.feature])
            for role in roles
            if role.kind != "ignored"
        ]
        terms = tuple(kind.term(model, entry) for kind, entry in used)
        stored = model.ask("SELECT feature, detail FROM opened WHERE section = 'reading'")
        readings = {column: Reading.from_json(text) for column, text in stored.fetchall()}
        inputs = {
            e.source: Input(e.source, kind.read_as, readings.get(e.source), e.low, e.high, e.whole)
            for kind, e in used
            if kind.read_as
        }
        classes = _classes(model, class_type)
        given = not classes.n.any()
        return DerivedTables(
            model.settings, classes, roles, terms, tuple(inputs.values()), given, readings
        )


def _classes(model: OpenedModel, class_type: str) -> Classes:
    listed = "SELECT label, n, prior, \"offset\", positive FROM query_table('classes') ORDER BY class_index"
    labels, n, priors, offsets, positives = zip(*model.ask(listed).fetchall(), strict=True)
    matches = dict(model.ask("FROM _nb_class_matches('classes')").fetchall())
    [(given, tuned, skipped, threshold)] = model.ask(
        "SELECT bool_or(section = 'prior'), bool_or(section = 'offset'),"
        " coalesce(sum(n) FILTER (section = 'class' AND class IS NULL), 0), max(detail) FILTER (section = 'setting' AND value = 'threshold')::DOUBLE FROM opened"
    ).fetchall()
    case = literal(model.settings.case_sensitive)
    priced = f"SELECT _nb_key(class, {case}), _nb_key(value, {case}), n FROM opened"
    entries = model.ask(f"{priced} WHERE section = 'cost'").fetchall()
    costs = None
    if entries:
        costs = 1 - np.eye(len(labels))
        for actual, predicted, cost in entries:
            costs[matches[actual], matches[predicted]] = cost
    preference = tuple(sorted(range(len(labels)), key=lambda index: -priors[index]))
    positive = positives.index(True) if any(positives) else None
    if threshold is not None and positive is not None:
        preference = (positive, 1 - positive)
        costs = np.zeros((2, 2))
        costs[1 - positive, positive], costs[positive, 1 - positive] = threshold, 1 - threshold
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
        np.array(offsets) if tuned else None,
        positive,
        threshold,
    )
