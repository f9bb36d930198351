"""From a model's stored rows to its derived tables, by the macros in `sql/`."""

from typing import Any

import numpy as np
import pyarrow as pa

from nbsql.engine import private
from nbsql.engine.quoting import call, literal
from nbsql.engine.stack import Stack
from nbsql.model.derived import Classes, DerivedTables, Input, Role, Settings
from nbsql.model.formats import ColumnFormat
from nbsql.model.kinds import KINDS
from nbsql.model.opened import OpenedModel
from nbsql.model.stored import formats_of
from nbsql.model.terms import Floats, Term

_HEADER = """
SELECT _nb_header FROM (
  FROM _nb_settings('opened'), (
    SELECT list(value) FILTER (section = 'vocabulary') AS vocabulary,
      coalesce(sum(n) FILTER (section = 'class' AND class IS NULL), 0) AS skipped,
      list(DISTINCT section) AS sections
    FROM opened)) _nb_header
"""
_CLASSES = """SELECT class_index, label, n, prior, "offset", positive FROM query_table('classes')"""


def derive(rows: pa.Table, class_type: str, name: str | None = None) -> DerivedTables:
    """Work out a model's tables. Rows that come with a `name` are checked first, by that name."""
    with private.cursor() as con:
        stack = Stack(con, [rows])
        opened = call("_nb_scaled", "given") if name is None else call("_nb_open", "given", name)
        stack.store("opened", f"FROM {opened}")
        return derive_layer(stack, 0, class_type, formats_of(rows))


def derive_layer(
    stack: Stack, layer: int, class_type: str, formats: dict[str, ColumnFormat]
) -> DerivedTables:
    """The tables of one of the models in the stacked table `opened`."""
    [(header,)] = stack.rows(_HEADER, layer)
    model = OpenedModel(stack, layer, _settings(header))
    classes, roles = _classes(model, class_type, header), _roles(model)
    used = [model.entries[role.feature] for role in roles if role.kind != "ignored"]
    terms: dict[str, Term] = {}
    for kind in KINDS:
        if entries := [entry for entry in used if entry.kind == kind.name]:
            terms |= {term.name: term for term in kind.terms(model, entries)}
    read_as = {kind.name: kind.read_as for kind in KINDS}
    inputs: dict[str, Input] = {}
    for e in used:
        # A category's words come after it, and leave its column a label.
        if (form := read_as[e.kind]) and e.source not in inputs:
            inputs[e.source] = Input(e.source, form, formats.get(e.source), e.low, e.high, e.whole)
    return DerivedTables(
        model.settings,
        classes,
        roles,
        tuple(terms[entry.feature] for entry in used),
        tuple(inputs.values()),
        "given" in header["sections"],
        formats,
    )


def _settings(header: dict[str, Any]) -> Settings:
    stored = {name: header[name] for name in Settings.__dataclass_fields__}
    listed = stored.pop("vocabulary")
    return Settings(**stored, vocabulary=tuple(sorted(listed)) if listed else None)


def _roles(model: OpenedModel) -> tuple[Role, ...]:
    # Only a text is looked up among the words, so without one any table will do for them.
    has_text = any(entry.kind == "text" for entry in model.entries.values())
    roles = call("_nb_roles_of", "terms", "categories", "vocabulary" if has_text else "terms")
    return tuple(Role(*row[1:]) for row in sorted(model.rows(f"FROM {roles}")))


def _classes(model: OpenedModel, class_type: str, header: dict[str, Any]) -> Classes:
    _, labels, n, priors, offsets, positives = zip(*sorted(model.rows(_CLASSES)), strict=True)
    matches = dict(model.rows("FROM _nb_class_matches('classes')"))
    positive = positives.index(True) if any(positives) else None
    sections, threshold = header["sections"], header["threshold"]
    preference = tuple(sorted(range(len(labels)), key=lambda index: -priors[index]))
    costs = _costs(model, matches, len(labels)) if "cost" in sections else None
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


def _costs(model: OpenedModel, matches: dict[str, int], width: int) -> Floats:
    case, costs = literal(model.settings.case_sensitive), 1 - np.eye(width)
    for actual, predicted, cost in model.rows(
        f"SELECT _nb_key(class, {case}), _nb_key(value, {case}), n"
        " FROM opened WHERE section = 'cost'"
    ):
        costs[matches[actual], matches[predicted]] = cost
    return costs
