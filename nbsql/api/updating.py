"""Adding rows to a model."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import duckdb

from nbsql.api.data import Data, known_values, trained_formats
from nbsql.engine import private
from nbsql.engine.names import name_key
from nbsql.engine.quoting import call, identifier
from nbsql.errors import NbsqlError
from nbsql.model.formats import ColumnFormat
from nbsql.model.stored import StoredModel
from nbsql.scoring import LoadedModel
from nbsql.training.options import KIND_OPTIONS, TrainOptions
from nbsql.training.stages import staged


def update(model: LoadedModel, data: Data) -> tuple[StoredModel, tuple[str, ...]]:
    """The model of its own rows and these, and what reading them did."""
    stored, tables = model.stored, model.tables
    with private.cursor() as con, stored.view(con) as view:
        if tables.given:
            raise NbsqlError(con.sql("SELECT _nb_needs_counts('Updating')").fetchall()[0][0])
        judged = dict(
            con.sql(f"SELECT name, kind FROM {call('_nb_judged_columns', view)}").fetchall()
        )
    blank = [r.feature for r in tables.roles if r.feature in judged and r.note == "no values"]
    unsettled = (*blank, *(name for name in judged if judged[name] == "ignored"))
    options = _without(TrainOptions.like(stored, tables), blank)
    formats = trained_formats(options.roles, stored.formats)
    opened = data.open(options.roles, unsettled, formats, tables.inputs, known_values(tables))
    with opened as (work, table):
        present = set(map(name_key, work.sql(f"FROM {identifier(table.name)}").columns))
        options = replace(options, features=tuple(n for n in unsettled if name_key(n) in present))
        for name in blank:
            if name in table.formats and table.formats[name].kind == "tick":
                raise _refusal(name, "blank", "a tick column, where a blank is a value")
        with stored.view(work) as view:
            batch = _count(work, view, options, table.name, table.coded)
            # Labels may come as text. Cast before the sum, 1 joins 1.0; after it, yes is true.
            with batch.with_class_type(work, stored.class_type).view(work) as more:
                total = f"FROM {call('_nb_update_opening', view, more, blank)}"
                added = StoredModel.from_query(work, total).with_class_type(work, stored.class_type)
    return with_formats(added, {**stored.formats, **table.formats}), table.notes


def with_formats(stored: StoredModel, formats: Mapping[str, ColumnFormat]) -> StoredModel:
    """The model with these readings, but for those of the columns that it ignores."""
    features = stored.section("feature").to_pylist()
    ignored = {row["feature"] for row in features if row["value"] == "ignored"}
    return stored.with_formats(
        {name: each for name, each in formats.items() if name not in ignored}
    )


def _without(options: TrainOptions, columns: Collection[str]) -> TrainOptions:
    """The options with no role for these columns."""
    named = {option: getattr(options, option) for option in KIND_OPTIONS}
    kept = {option: tuple(n for n in named[option] if n not in columns) for option in named}
    return replace(options, **kept)  # type: ignore[arg-type]


def _count(
    con: duckdb.DuckDBPyConnection, model: str, options: TrainOptions, source: str, coded: str
) -> StoredModel:
    """The model of the new rows alone, unless they would change a role in the view `model`."""
    with staged(con, source, options.to_json()) as stages:
        stages.count(coded)
        changes = call("_nb_changed_roles", model, stages.tallied, stages.columns)
        if changed := stages.fetch(f"FROM {changes} ORDER BY name ASC"):
            first = changed[0]
            raise _refusal(first["name"], first["kind"], f"{first['new_kind']} ({first['note']})")
        return stages.model()


def _refusal(column: str, was: str, would_be: str) -> NbsqlError:
    return NbsqlError(
        f"Column '{column}' was {was} in training, but with the new rows it would be {would_be}."
        " Train again on all the rows. A role that the options name, or exclude, never changes."
    )
