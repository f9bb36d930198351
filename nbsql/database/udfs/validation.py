"""The UDFs behind nb_evaluate, its siblings and nb_cross_validate."""

import pyarrow as pa

from nbsql.database.udfs.scoring import MODELS
from nbsql.database.udfs.udf import Udf
from nbsql.engine.arrays import whole
from nbsql.evaluation.outcomes import OUTCOME, cut_costs, judge


def outcome(handle: pa.ChunkedArray, rows: pa.ChunkedArray, partial: pa.ChunkedArray) -> pa.Array:
    batch = pa.RecordBatch.from_struct_array(whole(rows))
    judged = judge(MODELS[handle[0].as_py()], batch, bool(partial[0].as_py()))
    return whole(judged.to_struct_array())


def costs(handle: pa.ChunkedArray) -> pa.Array:
    return pa.array([cut_costs(MODELS[each].tables.classes) for each in handle.to_pylist()])


_COSTS = "STRUCT(hit DOUBLE, false_alarm DOUBLE, miss DOUBLE, pass DOUBLE)"
UDFS = (
    Udf("_nb_outcome", outcome, None, OUTCOME),
    Udf("_nb_cut_costs", costs, ["UBIGINT"], _COSTS),
)
