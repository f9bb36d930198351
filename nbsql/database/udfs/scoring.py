"""The Arrow UDFs. Each gets up to 2,048 rows a call; `sql/score/predict.sql` wraps them."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa

from nbsql.database.cache import ModelCache
from nbsql.database.udfs.udf import Udf
from nbsql.engine.arrays import to_arrow, whole
from nbsql.errors import NbsqlError
from nbsql.model import bayes
from nbsql.model.derive import derive
from nbsql.model.terms import Floats
from nbsql.scoring.answers import refuse_clashes
from nbsql.scoring.encoding import Encoded
from nbsql.scoring.explaining import explanations
from nbsql.scoring.reasons import check_count, find_reasons
from nbsql.scoring.scorer import Scorer

Column: TypeAlias = pa.ChunkedArray

MODELS = ModelCache()


def load(request: Column) -> pa.Array:
    fields = whole(request)[0]
    digest, name = fields["digest"].as_py(), fields["name"].as_py()

    def parse() -> Scorer:
        rows = whole(request).field("rows").flatten()
        return Scorer(
            derive(pa.Table.from_struct_array(rows), fields["type"].as_py(), name), raw=True
        )

    MODELS.hold(digest, parse, fields["connection"].as_py(), fields["query"].as_py(), name)
    return pa.array([digest], pa.uint64())


def evidence(handle: Column, rows: Column, partial: Column) -> tuple[Scorer, pa.Array, bool]:
    if not pa.types.is_struct(rows.type):
        raise NbsqlError(
            "The row must be a table alias or a struct such as {outlook: 'Sunny'}."
            " An alias that is also a column's name means the column: choose another."
        )
    return MODELS[handle[0].as_py()], whole(rows), bool(partial[0].as_py())


def _weighed(handle: Column, rows: Column, partial: Column) -> tuple[Scorer, Encoded, Floats]:
    scorer, given, lenient = evidence(handle, rows, partial)
    seen = scorer.encode(given, lenient)
    return scorer, seen, scorer.joint_log_likelihood(seen)


def _entries(scorer: Scorer, posteriors: Floats) -> pa.Array:
    """Lists of `key, value`. A MAP is slow to check, so SQL makes one only where it is read."""
    size, width = posteriors.shape
    fields = [scorer.labels.take(np.tile(np.arange(width), size)), to_arrow(posteriors.ravel())]
    return pa.ListArray.from_arrays(
        np.arange(size + 1, dtype=np.int32) * width,
        pa.StructArray.from_arrays(fields, ["key", "value"]),
        mask=to_arrow(np.isnan(posteriors[:, 0])),
    )


def predict(handle: Column, rows: Column, partial: Column) -> pa.Array:
    scorer, _, joint = _weighed(handle, rows, partial)
    chosen = scorer.decide(bayes.normalise(joint))
    return pa.DictionaryArray.from_arrays(to_arrow(chosen, chosen < 0), scorer.labels, safe=False)


def predict_proba(handle: Column, rows: Column, partial: Column) -> pa.Array:
    scorer, _, joint = _weighed(handle, rows, partial)
    return _entries(scorer, bayes.normalise(joint))


def probability(handle: Column, rows: Column, partial: Column, label: Column) -> pa.Array:
    scorer, seen, joint = _weighed(handle, rows, partial)
    asked = scorer.known_classes(whole(label))
    shares = bayes.normalise(joint)[np.arange(seen.size), asked]
    return to_arrow(shares, np.isnan(shares) | (asked < 0))


def log_odds(handle: Column, rows: Column, partial: Column, label: Column) -> pa.Array:
    scorer, _, joint = _weighed(handle, rows, partial)
    asked = scorer.known_classes(whole(label))
    odds = bayes.log_odds(joint, asked)
    return to_arrow(odds, np.isnan(odds) | (asked < 0))


def _count(k: Column) -> int:
    first, *others = k.unique().to_pylist()
    if others:
        raise NbsqlError("The number of reasons must be the same for every row.")
    return check_count(first)


def reasons(handle: Column, rows: Column, partial: Column, k: Column, label: Column) -> pa.Array:
    scorer, seen, joint = _weighed(handle, rows, partial)
    asked = scorer.known_classes(whole(label))
    chosen = np.where(asked < 0, scorer.decide(bayes.normalise(joint)), asked)
    return find_reasons(scorer, seen, joint, chosen, _count(k)).as_lists()


def answers(handle: Column, rows: Column, partial: Column, k: Column) -> pa.Array:
    """All that nb_score adds. The confidence is the prediction's posterior, or else the largest."""
    scorer, seen, joint = _weighed(handle, rows, partial)
    posteriors, count = bayes.normalise(joint), _count(k)
    chosen = scorer.decide(posteriors)
    own = np.where(chosen < 0, posteriors.max(axis=1), posteriors[np.arange(seen.size), chosen])
    fields = {
        "predicted": scorer.labelled(chosen),
        "confidence": to_arrow(own, np.isnan(own)),
        "posteriors": _entries(scorer, posteriors),
        "reasons": find_reasons(scorer, seen, joint, chosen, count).as_lists()
        if count
        else pa.nulls(seen.size),
    }
    refuse_clashes(list(fields)[: None if count else -1], rows.type.names)
    return pa.StructArray.from_arrays(fields.values(), fields)


def explain(handle: Column, rows: Column, partial: Column) -> pa.Array:
    scorer, given, lenient = evidence(handle, rows, partial)
    return explanations(scorer, scorer.encode(given, lenient))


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
_ENTRIES = "STRUCT(key VARCHAR, value DOUBLE)[]"
_REASONS = "STRUCT(feature VARCHAR, value VARCHAR, log_odds DOUBLE)[]"
_ANSWERS = (
    f"STRUCT(predicted VARCHAR, confidence DOUBLE, posteriors {_ENTRIES}, reasons {_REASONS})"
)
UDFS = (
    Udf("_nb_load", load, None, "UBIGINT"),
    Udf("_nb_predict", predict, None, "VARCHAR"),
    Udf("_nb_predict_proba", predict_proba, None, _ENTRIES),
    Udf("_nb_probability", probability, None, "DOUBLE"),
    Udf("_nb_log_odds", log_odds, None, "DOUBLE"),
    Udf("_nb_reasons", reasons, None, _REASONS),
    Udf("_nb_answers", answers, None, _ANSWERS, once=True),
    Udf("_nb_explain", explain, None, f"{_LINE}[]"),
    Udf("_nb_compile", compile_select, ["UBIGINT", "VARCHAR", "VARCHAR"], "VARCHAR"),
    Udf("nb_gaussian_pdf", gaussian_pdf, ["DOUBLE"] * 3, "DOUBLE"),
    Udf("nb_normalize", normalize, ["DOUBLE[]"], "DOUBLE[]"),
)
