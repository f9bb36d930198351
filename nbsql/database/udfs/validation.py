"""The UDFs behind nb_evaluate, its siblings and nb_cross_validate."""

import json
from dataclasses import fields

import pyarrow as pa

from nbsql.database.udfs import Udf
from nbsql.database.udfs.scoring import MODELS, encoded_rows
from nbsql.engine import private
from nbsql.engine.arrays import whole
from nbsql.evaluation.findings import Metrics
from nbsql.evaluation.folds import Folds
from nbsql.evaluation.measuring import OUTCOME, cut_costs, judge, metrics_by_fold
from nbsql.training.options import TrainOptions


def outcome(handle: pa.ChunkedArray, rows: pa.ChunkedArray, partial: pa.ChunkedArray) -> pa.Array:
    scorer, encoded = encoded_rows(handle, rows, partial)
    judged = judge(scorer, pa.RecordBatch.from_struct_array(whole(rows)), encoded)
    return whole(judged.to_struct_array())


def costs(handle: pa.ChunkedArray) -> pa.Array:
    return pa.array([cut_costs(MODELS[each].tables.classes) for each in handle.to_pylist()])


def cross_validate(request: pa.ChunkedArray) -> pa.Array:
    """Each fold's figures. A UDF cannot query its caller, so the rows come with the request."""
    from nbsql.evaluation.validation import Validation

    asked = json.loads(whole(request).field("options")[0].as_py())
    folds = Folds(asked.pop("folds"), asked.pop("seed"), asked["group_by"], asked.pop("order_by"))
    tune, options = bool(asked.pop("tune")), TrainOptions.of(asked.pop("target"), asked)
    rows = pa.Table.from_struct_array(whole(request).field("rows").flatten())
    with private.cursor(source=rows) as con:
        validation = Validation.of_options(con, "source", options, folds, tune)
    judged = [outcomes for outcomes, _ in validation.test_folds()]
    figures = metrics_by_fold(judged, validation.whole.tables.classes.labels)
    return pa.array([[{"fold": fold} | vars(each) for fold, each in enumerate(figures, 1)]])


_COSTS = "STRUCT(hit DOUBLE, false_alarm DOUBLE, miss DOUBLE, pass DOUBLE)"
_FIGURES = ", ".join(f"{field.name} DOUBLE" for field in fields(Metrics))
UDFS = (
    Udf("_nb_outcome", outcome, None, OUTCOME, once=True),
    Udf("_nb_cut_costs", costs, ["UBIGINT"], _COSTS),
    Udf(
        "_nb_cross_validate", cross_validate, None, f"STRUCT(fold BIGINT, {_FIGURES})[]", once=True
    ),
)
