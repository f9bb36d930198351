"""Writing the workbook from Python."""

import os
from collections.abc import Sequence

import pyarrow as pa

from nbsql.api.data import Data
from nbsql.cells.source import ReadOptions
from nbsql.database.prediction import in_order
from nbsql.engine.names import name_key
from nbsql.engine.private import Connection
from nbsql.engine.quoting import literal
from nbsql.errors import NbsqlError, listed
from nbsql.evaluation import give_aways
from nbsql.evaluation.findings import give_away_warning
from nbsql.evaluation.report import Evaluation
from nbsql.files.guard import WORKBOOK, guarded
from nbsql.model.terms import Curve
from nbsql.scoring.answers import UnseenValues
from nbsql.scoring.encoding import find_columns
from nbsql.scoring.scorer import LoadedModel
from nbsql.workbook import limits
from nbsql.workbook.contents import Contents, Handout
from nbsql.workbook.export import write_workbook


def to_excel(
    model: LoadedModel,
    path: str | os.PathLike[str],
    *,
    evidence: object = None,
    data: object = None,
    evaluation: Evaluation | None = None,
    source: str | None = None,
    handout: Handout | None = None,
    partial: bool = False,
    con: Connection | None = None,
    read: ReadOptions | None = None,
) -> None:
    """Write the workbook.

    The rows of `evidence` fill its inputs, read as `predict` would. `data`, the training rows, go
    on a Data sheet that the counts follow. `source` names what the model was trained on.
    """
    model.tables.require_two_classes()
    _check_evaluation(evaluation, model.tables.settings.target)
    limits.check_size(model.tables)
    with guarded(path, WORKBOOK, evidence, data) as draft:
        rows = (
            None if evidence is None else _evidence_rows(model, Data(evidence, con, read), partial)
        )
        training = None if data is None else _training_rows(model, Data(data, con, read))
        importance = _importance(model)
        contents = Contents(
            boundaries=model.stored.boundaries() if model.tables.curves else [],
            importance=importance,
            implied_rates=_implied_rates(model, list(importance)[: limits.SUMMARISED]),
            give_aways=[] if evaluation else list(map(give_away_warning, give_aways(model))),
            source=source,
            evaluation=evaluation,
            evidence=rows,
            data=training,
            handout=handout,
        )
        write_workbook(model.tables, draft, contents)


def _check_evaluation(evaluation: object, target: str) -> None:
    """Refuse an evaluation of another target, which Summary would present as this model's."""
    judged = evaluation.target if isinstance(evaluation, Evaluation) else ""
    if evaluation is not None and name_key(judged) != name_key(target):
        raise NbsqlError(
            f"evaluation must judge predictions of '{target}', as model.evaluate(rows) and"
            " model.cross_validate(rows) do."
        )


def _importance(model: LoadedModel) -> dict[str, float]:
    """The bits of each feature that has any power, largest first."""
    factors = {term.name for term in model.tables.terms if term.power}
    rows = model.stored.fetch("FROM nb_importance('model')").to_pylist()
    return {row["feature"]: row["information"] for row in rows if row["feature"] in factors}


def _implied_rates(
    model: LoadedModel, strongest: Sequence[str]
) -> dict[str, dict[str, list[float]]]:
    """Each class's rate by feature and value, for the strongest features that count no rows."""
    terms, given = model.tables.terms, model.tables.given
    names = [t.name for t in terms if t.name in strongest and (given or isinstance(t, Curve))]
    rates: dict[str, dict[str, list[float]]] = {name: {} for name in names}
    query = f"FROM nb_evidence('model') WHERE feature IN {literal(names)}"
    for row in model.stored.fetch(query).to_pylist() if names else ():
        rates[row["feature"]].setdefault(row["value"], []).append(row["rate"])
    return rates


def _evidence_rows(model: LoadedModel, given: Data, partial: bool) -> pa.Table:
    """Every column, with the model's under its own names. Warns of values that training lacked."""
    with given.open_for(model.tables) as (work, table):
        rows = in_order(work, f"FROM {table.name}").to_arrow_table().select(list(table.cleaned))
    limits.check_batch(rows.num_rows)
    own = {at: name for name, at in find_columns(model.tables, rows.column_names, partial).items()}
    rows = rows.rename_columns([own.get(at, name) for at, name in enumerate(rows.column_names)])
    unseen = UnseenValues(model.tables)
    unseen.add(model.scorer.encode(rows, partial))
    unseen.warn()
    return rows


def _training_rows(model: LoadedModel, given: Data) -> pa.Table:
    """Every column, with those that the model counts read as in training."""
    tables, settings = model.tables, model.tables.settings
    if tables.given:
        raise NbsqlError("A given model was made from no rows, so it can have no Data sheet.")
    with given.open_for(tables, labelled=True) as (work, table):
        rows = work.sql(f"FROM {table.name} LIMIT {limits.DATA_ROWS + 1}").to_arrow_table()
    limits.check_data(rows.num_rows)
    needed = [*(each.name for each in tables.inputs), settings.target, settings.weight]
    if absent := [name for name in needed if name and name not in rows.column_names]:
        raise NbsqlError(
            f"The data have no column {listed(absent)}. Give the model's training rows."
        )
    return rows
