"""The UDF behind nb_tune."""

import json

import pyarrow as pa

from nbsql.core.options import TrainOptions
from nbsql.core.progress import silent
from nbsql.database.udfs.udf import Udf
from nbsql.engine.arrays import strings, whole


def choices(request: pa.ChunkedArray) -> pa.Array:
    """From the sampled `rows`, the untuned model's `header` and the caller's `options`."""
    # SciPy takes longer to import than most commands take to run.
    from nbsql.tuning.choosing import choose

    asked = whole(request)
    given = json.loads(asked.field("options")[0].as_py())
    options = TrainOptions.of(given.pop("target"), given)
    rows = pa.Table.from_struct_array(asked.field("rows").flatten())
    chosen = choose(rows, asked.field("header")[0].as_py(), options, silent)
    answers = strings([chosen.options.to_json()]), strings([chosen.learnt])
    return pa.StructArray.from_arrays(answers, ["options", "learnt"])


UDFS = (Udf("_nb_choose", choices, None, "STRUCT(options VARCHAR, learnt VARCHAR)", once=True),)
