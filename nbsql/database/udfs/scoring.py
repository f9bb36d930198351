"""The Arrow UDFs. Each gets up to 2,048 rows a call; `sql/predict.sql` wraps the private ones."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.core import bayes
from nbsql.core.terms import Floats
from nbsql.database.udfs.udf import Udf
from nbsql.errors import NbsqlError, listed
from nbsql.kinds.derive import derive
from nbsql.scoring.cache import ModelCache
from nbsql.scoring.cells import MISSING, UNSEEN
from nbsql.scoring.scorer import Scorer, whole

Column: TypeAlias = pa.ChunkedArray

MODELS = ModelCache()


def load(request: Column) -> pa.Array:
    fields = whole(request)[0]
    digest, name = fields["digest"].as_py(), fields["name"].as_py()

    def parse() -> Scorer:
        rows = whole(request).field("rows").flatten()
        return Scorer(derive(pa.Table.from_struct_array(rows), fields["type"].as_py(), name))

    MODELS.hold(digest, parse, fields["connection"].as_py(), fields["query"].as_py(), name)
    return pa.array([digest], pa.uint64())


def _evidence(handle: Column, rows: Column, partial: Column) -> tuple[Scorer, pa.Array, bool]:
    if not pa.types.is_struct(rows.type):
        raise NbsqlError(
            "The row must be a table alias or a struct such as {outlook: 'Sunny'}."
            " An alias that is also a column's name means the column: choose another."
        )
    return MODELS[handle[0].as_py()], whole(rows), bool(partial[0].as_py())


def _posteriors(handle: Column, rows: Column, partial: Column) -> tuple[Scorer, Floats]:
    scorer, evidence, lenient = _evidence(handle, rows, partial)
    return scorer, scorer.posteriors(evidence, lenient)


def _predicted(scorer: Scorer, posteriors: Floats) -> pa.Array:
    chosen = scorer.decide(posteriors)
    return scorer.labels.take(pa.array(chosen, mask=chosen < 0))


def predict(handle: Column, rows: Column, partial: Column) -> pa.Array:
    return _predicted(*_posteriors(handle, rows, partial))


def predict_proba(handle: Column, rows: Column, partial: Column) -> pa.Array:
    scorer, posteriors = _posteriors(handle, rows, partial)
    size, width = posteriors.shape
    return pa.MapArray.from_arrays(
        np.arange(size + 1, dtype=np.int32) * width,
        scorer.labels.take(np.tile(np.arange(width), size)),
        posteriors.ravel(),
        mask=pa.array(np.isnan(posteriors[:, 0])),
    )


def score(handle: Column, rows: Column, partial: Column) -> pa.Array:
    """The class and the list of posteriors at once, for callers that want both."""
    scorer, posteriors = _posteriors(handle, rows, partial)
    flat = pa.array(posteriors.ravel(), from_pandas=True)
    lists = pa.FixedSizeListArray.from_arrays(flat, posteriors.shape[1])
    return pa.StructArray.from_arrays([_predicted(scorer, posteriors), lists], ["class", "p"])


def one_probability(handle: Column, rows: Column, partial: Column, label: Column) -> pa.Array:
    scorer, posteriors = _posteriors(handle, rows, partial)
    indexes = scorer.class_indexes(label)
    unknown = pc.unique(label.filter(indexes == UNSEEN)).to_pylist()
    if unknown:
        known = listed(scorer.tables.classes.labels)
        raise NbsqlError(f"There is no class {listed(unknown)}. The classes are {known}.")
    chosen = posteriors[np.arange(len(indexes)), indexes]
    return pa.array(chosen, mask=np.isnan(chosen) | (indexes == MISSING))


def explain(handle: Column, rows: Column, partial: Column) -> pa.Array:
    scorer, evidence, lenient = _evidence(handle, rows, partial)
    return scorer.explanations(evidence, lenient)


def compile_select(handle: Column, source: Column, dialect: Column) -> pa.Array:
    from nbsql.compiler import compile_model

    tables = MODELS[handle[0].as_py()].tables
    asked = zip(source.to_pylist(), dialect.to_pylist(), strict=True)
    return pa.array([compile_model(tables, *arguments) for arguments in asked])


def gaussian_pdf(x: Column, mean: Column, variance: Column) -> pa.Array:
    at, centre, spread = (np.asarray(column.to_numpy()) for column in (x, mean, variance))
    if (spread <= 0).any():
        raise NbsqlError(f"nb_gaussian_pdf needs a variance above 0, not {np.nanmin(spread):g}.")
    with np.errstate(invalid="ignore", over="ignore"):
        return pa.array(np.exp(bayes.log_density(at, centre, spread)), from_pandas=True)


def normalize(lists: Column) -> pa.Array:
    products = whole(lists)
    values = products.flatten().to_numpy(zero_copy_only=False)
    if (values < 0).any() or np.isinf(values).any():
        raise NbsqlError("nb_normalize needs finite numbers, 0 or more.")
    lengths = products.value_lengths().fill_null(0).to_numpy()
    logs = np.full((len(lengths), lengths.max(initial=1)), -np.inf)
    filled = np.arange(logs.shape[1]) < lengths[:, None]
    logs[filled] = bayes.log(values)
    shares = bayes.normalise(logs)
    return pa.ListArray.from_arrays(
        np.cumsum([0, *lengths]), shares[filled], mask=pa.array(np.isnan(shares[:, 0]))
    )


_LINE = (
    "STRUCT(class VARCHAR, feature VARCHAR, value VARCHAR, status VARCHAR,"
    " factor DOUBLE, log_factor DOUBLE)"
)
UDFS = (
    Udf("_nb_load", load, None, "UBIGINT"),
    Udf("_nb_predict", predict, None, "VARCHAR"),
    Udf("_nb_predict_proba", predict_proba, None, "MAP(VARCHAR, DOUBLE)"),
    Udf("_nb_score", score, None, "STRUCT(class VARCHAR, p DOUBLE[])"),
    Udf("_nb_probability", one_probability, None, "DOUBLE"),
    Udf("_nb_explain", explain, None, f"{_LINE}[]"),
    Udf("_nb_compile", compile_select, ["UBIGINT", "VARCHAR", "VARCHAR"], "VARCHAR"),
    Udf("nb_gaussian_pdf", gaussian_pdf, ["DOUBLE"] * 3, "DOUBLE"),
    Udf("nb_normalize", normalize, ["DOUBLE[]"], "DOUBLE[]"),
)
