"""The Arrow UDFs. Each gets up to 2,048 rows a call; `sql/score/predict.sql` wraps them."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa

from nbsql.database.udfs import Udf
from nbsql.engine.arrays import Floats, Indexes, to_arrow, whole
from nbsql.errors import NbsqlError
from nbsql.model import bayes
from nbsql.model.derive import derive
from nbsql.scoring.answers import refuse_clashes
from nbsql.scoring.encoding import Encoded
from nbsql.scoring.reasons import check_count, find_reasons
from nbsql.scoring.scorer import Prediction, Scorer

Column: TypeAlias = pa.ChunkedArray

RECENT_MODELS = 8


@dataclass
class _Query:
    text: str
    models: dict[str, Scorer] = field(default_factory=dict)


class ModelCache:
    """Scorers by a digest of their model's rows, so a replaced model is never served.

    A scorer lives while it is among the most recent, or belongs to a connection's latest query. A
    connection runs one query at a time, so no handle is lost while in use.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._alive: WeakValueDictionary[int, Scorer] = WeakValueDictionary()
        self._recent: OrderedDict[int, Scorer] = OrderedDict()
        self._queries: dict[int, _Query] = {}

    def __getitem__(self, handle: int) -> Scorer:
        return self._alive[handle]

    def __len__(self) -> int:
        return len(self._alive)

    def hold(
        self, handle: int, parse: Callable[[], Scorer], connection: int, query: str, name: str
    ) -> None:
        """Keep the model `name` under `handle` until `connection` moves on from `query`."""
        with self._lock:
            scorer = self._alive.get(handle) or parse()
            self._alive[handle] = self._recent[handle] = scorer
            self._recent.move_to_end(handle)
            if len(self._recent) > RECENT_MODELS:
                self._recent.popitem(last=False)
            latest = self._queries.get(connection)
            if latest is None or latest.text != query:
                latest = self._queries[connection] = _Query(query)
            latest.models[name] = scorer

    def release(self, connection: int) -> None:
        """Let go of a closed connection's models."""
        self._queries.pop(connection, None)


MODELS = ModelCache()


def load(request: Column) -> pa.Array:
    """The handle of the model whose rows come with the request."""
    fields = whole(request)[0]
    digest, name = fields["digest"].as_py(), fields["name"].as_py()

    def parse() -> Scorer:
        rows = pa.Table.from_struct_array(whole(request).field("rows").flatten())
        return Scorer(derive(rows, fields["type"].as_py(), name))

    MODELS.hold(digest, parse, fields["connection"].as_py(), fields["query"].as_py(), name)
    return pa.array([digest], pa.uint64())


def encoded_rows(handle: Column, rows: Column, partial: Column) -> tuple[Scorer, Encoded]:
    """The scorer and the encoded batch, from the arguments that every scoring UDF begins with."""
    if not pa.types.is_struct(rows.type):
        raise NbsqlError(
            "The row must be a table alias or a struct such as {outlook: 'Sunny'}."
            " An alias that is also a column's name means the column: choose another."
        )
    scorer = MODELS[handle[0].as_py()]
    return scorer, scorer.encode(whole(rows), bool(partial[0].as_py()), raw_cells=True)


def predict(handle: Column, rows: Column, partial: Column) -> pa.Array:
    scorer, encoded = encoded_rows(handle, rows, partial)
    return _labels(scorer, scorer.predict(encoded).chosen)


def _labels(scorer: Scorer, classes: Indexes) -> pa.Array:
    """These classes' labels, with NULL for -1. As a dictionary, no text is copied."""
    return pa.DictionaryArray.from_arrays(to_arrow(classes, classes < 0), scorer.labels, safe=False)


def predict_proba(handle: Column, rows: Column, partial: Column) -> pa.Array:
    scorer, encoded = encoded_rows(handle, rows, partial)
    return _entries(scorer, bayes.normalise(scorer.joint_log_likelihood(encoded)))


def _entries(scorer: Scorer, posteriors: Floats) -> pa.Array:
    """Lists of `key, value`. A MAP is slow to check, so SQL makes one only where it is read."""
    size, width = posteriors.shape
    fields = [_labels(scorer, np.tile(np.arange(width), size)), to_arrow(posteriors.ravel())]
    return pa.ListArray.from_arrays(
        np.arange(size + 1, dtype=np.int32) * width,
        pa.StructArray.from_arrays(fields, ["key", "value"]),
        mask=to_arrow(np.isnan(posteriors[:, 0])),
    )


def probability(handle: Column, rows: Column, partial: Column, label: Column) -> pa.Array:
    scorer, encoded = encoded_rows(handle, rows, partial)
    asked = scorer.known_classes(whole(label))
    shares = bayes.normalise(scorer.joint_log_likelihood(encoded))[np.arange(encoded.size), asked]
    return to_arrow(shares, np.isnan(shares) | (asked < 0))


def log_odds(handle: Column, rows: Column, partial: Column, label: Column) -> pa.Array:
    scorer, encoded = encoded_rows(handle, rows, partial)
    asked = scorer.known_classes(whole(label))
    odds = bayes.log_odds(scorer.joint_log_likelihood(encoded), asked)
    return to_arrow(odds, np.isnan(odds) | (asked < 0))


def reasons(handle: Column, rows: Column, partial: Column, k: Column, label: Column) -> pa.Array:
    scorer, encoded = encoded_rows(handle, rows, partial)
    return _reasons(scorer, encoded, scorer.predict(encoded), _count(k), label)


def _count(k: Column) -> int:
    first, *others = k.unique().to_pylist()
    if others:
        raise NbsqlError("The number of reasons must be the same for every row.")
    return check_count(first)


def _reasons(
    scorer: Scorer, encoded: Encoded, prediction: Prediction, k: int, label: Column
) -> pa.Array:
    """Each row's reasons for the class `label` or, where that is NULL, for its prediction."""
    asked = scorer.known_classes(whole(label))
    chosen = np.where(asked < 0, prediction.chosen, asked)
    return find_reasons(scorer, encoded, prediction.joint, chosen, k).as_lists()


def answers(handle: Column, rows: Column, partial: Column, k: Column, label: Column) -> pa.Array:
    """All that nb_score adds to a row."""
    scorer, encoded = encoded_rows(handle, rows, partial)
    prediction, count = scorer.predict(encoded), _count(k)
    chosen, confidence = prediction.chosen, prediction.confidence
    fields = {
        "predicted": _labels(scorer, chosen),
        "confidence": to_arrow(confidence, np.isnan(confidence)),
        "posteriors": _entries(scorer, prediction.posteriors),
    }
    if count:
        fields["reasons"] = _reasons(scorer, encoded, prediction, count, label)
    refuse_clashes(fields, rows.type.names)
    fields.setdefault("reasons", pa.nulls(encoded.size))
    return pa.StructArray.from_arrays(fields.values(), fields)


def explain(handle: Column, rows: Column, partial: Column) -> pa.Array:
    scorer, encoded = encoded_rows(handle, rows, partial)
    return scorer.explanations(encoded)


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
    Udf("nb_gaussian_pdf", gaussian_pdf, ["DOUBLE"] * 3, "DOUBLE"),
    Udf("nb_normalize", normalize, ["DOUBLE[]"], "DOUBLE[]"),
)
