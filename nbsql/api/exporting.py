"""Writing the workbook from Python."""

import os
from typing import TYPE_CHECKING

import duckdb

from nbsql.api import predicting
from nbsql.core.derived import Boundary
from nbsql.database.connection import workspace
from nbsql.database.sources import Data
from nbsql.files import WORKBOOK, ReadOptions, guarded
from nbsql.scoring.loaded import LoadedModel

if TYPE_CHECKING:
    from nbsql.evaluation import Evaluation
    from nbsql.lectures import Lecture

Connection = duckdb.DuckDBPyConnection
FilePath = str | os.PathLike[str]


def to_excel(
    model: LoadedModel,
    path: FilePath,
    *,
    evidence: object = None,
    evaluation: "Evaluation | None" = None,
    lecture: "Lecture | None" = None,
    partial: bool = False,
    con: Connection | None = None,
    read: ReadOptions | None = None,
) -> None:
    """Write the workbook. The rows of `evidence` fill its inputs, read as `predict` would."""
    from nbsql.workbook import write_workbook

    with workspace() as work, model.stored.view(work) as view:
        crossings = work.sql(
            f"SELECT feature, x, below::VARCHAR, above::VARCHAR FROM nb_boundaries('{view}')"
        ).fetchall()
    with guarded(path, WORKBOOK, evidence) as draft:
        write_workbook(
            model.tables,
            draft,
            boundaries=[Boundary(*row) for row in crossings],
            evidence=None
            if evidence is None
            else predicting.read_inputs(model, Data(evidence, con, read), partial),
            evaluation=evaluation,
            lecture=lecture,
        )
