"""The UDF behind nb_tune."""

import json

import pyarrow as pa

from nbsql.database.udfs import Udf
from nbsql.engine import private
from nbsql.engine.arrays import whole
from nbsql.engine.quoting import identifier
from nbsql.training.options import TrainOptions

_MODEL = (
    "STRUCT(section VARCHAR, feature VARCHAR, value VARCHAR, class VARCHAR, n DOUBLE, mean DOUBLE,"
    " squares DOUBLE, position BIGINT, detail VARCHAR)[]"
)
_BATCH_ROWS = 100_000


def _tuned_rows(request: pa.ChunkedArray) -> pa.Array:
    """The tuned model's rows, with text for classes, from `rows`, their `types` and `options`."""
    from nbsql.tuning.tuner import tune

    asked = whole(request)
    given = json.loads(asked.field("options")[0].as_py())
    options = TrainOptions.of(given.pop("target"), given)
    rows = pa.Table.from_struct_array(asked.field("rows").flatten())
    # Arrow does not keep every type: an ENUM would lose its order.
    types = {identifier(name): kind for name, kind in asked.field("types")[0].as_py()}
    typed = ", ".join(f"{name}::{kind} AS {name}" for name, kind in types.items())
    batched = pa.Table.from_batches(rows.to_batches(_BATCH_ROWS), rows.schema)
    with private.cursor(source=batched) as con:
        con.execute(f"CREATE TEMP VIEW typed AS SELECT * REPLACE ({typed}) FROM source").complete()
        model, _ = tune(con, "typed", options)
    found = whole(
        model.fetch("SELECT * REPLACE (class::VARCHAR AS class) FROM model").to_struct_array()
    )
    return pa.ListArray.from_arrays([0, len(found)], found)


UDFS = (Udf("_nb_tune", _tuned_rows, None, _MODEL, once=True),)
