"""From a file or a frame to a model, and adding more rows to one."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace

import duckdb

from nbsql.engine import private
from nbsql.engine.names import name_key
from nbsql.engine.quoting import call
from nbsql.errors import NbsqlError
from nbsql.files import Table
from nbsql.model.derived import DerivedTables
from nbsql.model.formats import ColumnFormat
from nbsql.model.stored import StoredModel
from nbsql.training.options import KIND_OPTIONS, Names, TrainOptions
from nbsql.training.stages import ColumnRole, staged

Connection = duckdb.DuckDBPyConnection
OpenRows = Callable[[Mapping[str, str], Names], AbstractContextManager[tuple[Connection, Table]]]
"""Opens the caller's rows as a table, given the named roles and the other columns to read."""
Trained = tuple[StoredModel, tuple[str, ...]]
"""A model, and the notes that its user should see."""

_TUNE_AGAIN = (
    "The new rows bring a class that the model was not tuned for, so its probabilities may be far"
    " off. Tune again on all the rows, with --tune or tune=True."
)


def train(
    open_rows: OpenRows,
    options: TrainOptions,
    tune: Callable[[Connection, Table, TrainOptions], Trained] | None = None,
) -> Trained:
    """Read the rows, count them by class, give each column its role, and keep what scoring needs.

    With `tune`, that function chooses the roles and counts in place of these steps.
    """
    options = replace(options, formats_applied=True)
    with open_rows(options.roles, options.used) as (con, table):
        if tune:
            model, notes = tune(con, table, options)
        else:
            with staged(con, table.name, options.to_json()) as stages:
                stages.count(table.coded, can_be_reread=table.source.arrays is not None)
                stages.choose_roles()
                model, notes = stages.model(needs_features=True), ()
    return _with_formats(model, table.formats), table.notes + notes


def find_roles(
    con: Connection, source: str, options: TrainOptions, coded: str | None = None
) -> list[ColumnRole]:
    """The roles that training would give the columns of the view `source`, without its model."""
    with staged(con, source, options.to_json()) as stages:
        stages.count(coded or source)
        stages.choose_roles()
        stages.check()
        return stages.roles()


def update(open_rows: OpenRows, stored: StoredModel, tables: DerivedTables) -> Trained:
    """Count new rows with the model's roles and settings, and add the counts to its own.

    A column that had no values takes its role from the new rows. Any other change is refused.
    """
    with private.cursor() as con, stored.view(con) as view:
        if tables.given:
            raise NbsqlError(con.sql("SELECT _nb_needs_counts('Updating')").fetchall()[0][0])
        judged = con.sql(f"SELECT name, kind FROM {call('_nb_judged_columns', view)}").fetchall()
    kinds = dict(judged)
    blank = [r.feature for r in tables.roles if r.feature in kinds and r.note == "no values"]
    unsettled = (*blank, *(name for name in kinds if kinds[name] == "ignored"))
    options = _without(TrainOptions.like(stored, tables), blank)
    with open_rows(options.roles, unsettled) as (con, table), stored.view(con) as view:
        for name in blank:
            if name in table.formats and table.formats[name].kind == "tick":
                raise _refusal(name, "blank", "a tick column, where a blank is a value")
        present = set(map(name_key, table.cleaned))
        features = tuple(name for name in unsettled if name_key(name) in present)
        options = replace(options, features=features, group_by=None, formats_applied=True)
        batch = _count_batch(con, view, options, table)
        # Labels may come as text. Cast before the sum, 1 joins 1.0; after it, yes is true.
        with batch.with_class_type(con, stored.class_type).view(con) as more:
            total = f"FROM {call('_nb_update_opening', view, more, blank)}"
            model = StoredModel.from_query(con, total).with_class_type(con, stored.class_type)
        notes = table.notes
        if tables.classes.offsets is not None and _count_classes(con, model) > len(
            tables.classes.n
        ):
            notes += (_TUNE_AGAIN,)
    return _with_formats(model, {**stored.formats, **table.formats}), notes


def _count_classes(con: Connection, model: StoredModel) -> int:
    with model.view(con) as view:
        return len(con.execute(f"FROM {call('_nb_classes', view)}").fetchall())


def _count_batch(con: Connection, model: str, options: TrainOptions, table: Table) -> StoredModel:
    """The model of the new rows alone, unless they would change a role in the view `model`."""
    with staged(con, table.name, options.to_json()) as stages:
        stages.count(table.coded)
        changes = call("_nb_changed_roles", model, stages.statistics, stages.columns)
        if changed := stages.fetch(f"FROM {changes} ORDER BY name ASC"):
            first = changed[0]
            raise _refusal(first["name"], first["kind"], f"{first['new_kind']} ({first['note']})")
        stages.choose_roles()
        return stages.model()


def _refusal(column: str, was: str, would_be: str) -> NbsqlError:
    return NbsqlError(
        f"Column '{column}' was {was} in training, but with the new rows it would be {would_be}."
        " Train again on all the rows. A role that the options name, or exclude, never changes."
    )


def _without(options: TrainOptions, columns: Collection[str]) -> TrainOptions:
    """The options with no role for these columns."""
    named = {option: getattr(options, option) for option in KIND_OPTIONS}
    kept = {option: tuple(n for n in named[option] if n not in columns) for option in named}
    return replace(options, **kept)  # type: ignore[arg-type]


def _with_formats(stored: StoredModel, formats: Mapping[str, ColumnFormat]) -> StoredModel:
    """The model with these formats, except those of the columns that it ignores."""
    features = stored.section("feature").to_pylist()
    ignored = {row["feature"] for row in features if row["value"] == "ignored"}
    return stored.with_formats(
        {name: each for name, each in formats.items() if name not in ignored}
    )
