"""Adding rows to a model, so that it is the model of all the rows together."""

from collections.abc import Collection
from dataclasses import replace

from nbsql.api.data import Data, Known, trained_formats
from nbsql.engine.names import name_key
from nbsql.engine.private import Connection
from nbsql.engine.quoting import call
from nbsql.errors import NbsqlError
from nbsql.files.table import Table
from nbsql.model.derived import DerivedTables
from nbsql.model.stored import StoredModel
from nbsql.scoring.scorer import LoadedModel
from nbsql.training.options import KIND_OPTIONS, TrainOptions
from nbsql.training.train import Stages

_TUNE_AGAIN = (
    "The new rows bring a class that the model was not tuned for, so its probabilities may be far"
    " off. Tune again on all the rows, with --tune or tune=True."
)


def update(model: LoadedModel, data: Data) -> tuple[StoredModel, tuple[str, ...]]:
    """Count new rows with the model's roles and settings, and return the sum and any notes.

    A column that had no values takes its role from the new rows. Any other change is refused.
    """
    stored, tables = model.stored, model.tables
    with stored.cursor() as con:
        if tables.given:
            raise NbsqlError(con.sql("SELECT _nb_needs_counts('Updating')").fetchall()[0][0])
        kinds = dict(con.sql("SELECT name, kind FROM _nb_judged_columns('model')").fetchall())
    blank = [r.feature for r in tables.roles if r.feature in kinds and r.note == "no values"]
    unsettled = (*blank, *(name for name in kinds if kinds[name] == "ignored"))
    options = _without(TrainOptions.like(stored, tables), blank)
    formats = trained_formats(options.roles, tables.formats)
    opened = data.open(options.roles, unsettled, formats, tables.inputs, _known_values(tables))
    with opened as (con, table), stored.view(con) as view:
        for name in blank:
            if name in table.formats and table.formats[name].kind == "tick":
                raise _refusal(name, "blank", "a tick column, where a blank is a value")
        present = set(map(name_key, table.cleaned))
        features = tuple(name for name in unsettled if name_key(name) in present)
        options = replace(options, features=features, group_by=None, formats_applied=True)
        batch = _count_batch(con, view, options, table)
        # Labels may come as text. Cast before the sum, 1 joins 1.0; after it, yes is true.
        with batch.with_class_type(con, stored.class_type).view(con) as more:
            adding = f"FROM {call('_nb_update_opening', view, more, blank)}"
            total = StoredModel.from_query(con, adding).with_class_type(con, stored.class_type)
    notes, classes = table.notes, tables.classes
    is_tuned = classes.offsets is not None
    if is_tuned and len(total.fetch("FROM _nb_classes('model')")) > len(classes.n):
        notes += (_TUNE_AGAIN,)
    return total.with_formats({**tables.formats, **table.formats}), notes


def _known_values(tables: DerivedTables) -> Known:
    """Each column's training values, together with which the new rows are read."""
    named = {role.feature for role in tables.roles if "named in the options" in (role.note or "")}
    # Whole numbers that nobody called numeric would be codes beside `007`. A 1 stands for them.
    known: dict[str, tuple[str, ...]] = {
        column.name: ("1",) if column.whole and column.name not in named else ()
        for column in tables.inputs
    }
    known |= {keys.column: keys.present for keys in tables.categories}
    return known | {tables.settings.target: tables.classes.labels}


def _count_batch(con: Connection, model: str, options: TrainOptions, table: Table) -> StoredModel:
    """The model of the new rows alone, unless they would change a role in the view `model`."""
    with Stages(con, table.name, options) as stages:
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
