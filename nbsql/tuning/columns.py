"""Reading the sampled rows' cells as training reads them, by the rules of `sql/cells`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self, assert_never, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.expressions import read_sql
from nbsql.engine import private
from nbsql.engine.arrays import flags, strings, to_numpy, whole
from nbsql.engine.quoting import literal
from nbsql.model.bayes import Indexes
from nbsql.model.derived import Input
from nbsql.model.terms import Floats, Part
from nbsql.training.digests import Digests, digests, is_number
from nbsql.tuning.scope import Scope
from nbsql.tuning.words import Tokens

# Words times classes, past which a table of word pairs is not tried.
_MOST_WORD_PAIRS = 20_000_000


@dataclass(frozen=True, eq=False)
class Feature:
    """What one term would read."""

    name: str
    column: str
    kind: str
    cells: Indexes | Floats | Tokens
    """Labels are coded in the order of their keys, with -1 for a missing one."""


@dataclass(frozen=True, eq=False)
class SampledRows:
    class_keys: list[str]
    classes: Indexes
    weights: Floats
    features: list[Feature]

    @classmethod
    def of(cls, rows: pa.Table, scope: Scope) -> Self:
        """From the rows that `draw` gives."""
        key = f"_nb_key(cell, {literal(scope.case_sensitive)})"
        spellings, places = _ranked(private.evaluate("_nb_text(cell)", whole(rows["_nb_class"])))
        class_keys, classes = _ranked(private.evaluate(key, spellings))
        labelled = [name for name, kind in scope.kinds.items() if kind.read_as == "label"]
        codes = _labels([whole(rows[name]) for name in labelled], scope.case_sensitive)
        labels = dict(zip(labelled, codes, strict=True))
        features: list[Feature] = []
        for name, kind in scope.kinds.items():
            cells = whole(rows[name])
            match kind.read_as:
                case "label":
                    features.append(Feature(name, name, kind.name, labels[name]))
                case "number":
                    features.append(Feature(name, name, kind.name, _numbers(name, cells)))
                case "date":
                    features += _date_parts(name, cells)
                case "text":
                    features += _texts(name, cells, scope, len(class_keys))
                case None:
                    pass
                case _:
                    assert_never(kind.read_as)
        features = [f for f in features if f.name == f.column or f.name not in scope.columns]
        weights = to_numpy(whole(rows["_nb_weight"]))
        return cls(class_keys.to_pylist(), classes[places], weights, features)

    @property
    def digests(self) -> Digests:
        """Of each row's features."""
        return digests(_as_numbers(feature.cells) for feature in self.features)


def _as_numbers(cells: Indexes | Floats | Tokens) -> Indexes | Floats:
    if not isinstance(cells, Tokens):
        return cells
    return np.bincount(cells.rows, digests([cells.words]) >> np.uint64(32), len(cells.present))


def _ranked(values: pa.Array) -> tuple[pa.Array, Indexes]:
    """The distinct values in order, and each value's place among them: -1 for NULL."""
    distinct = values.unique().drop_null().sort()
    return distinct, to_numpy(pc.index_in(values, distinct), -1).astype(np.intp)


def _labels(columns: Sequence[pa.Array], case_sensitive: bool) -> Iterator[Indexes]:
    """One question gives the keys of every column's distinct cells."""
    spelt = [_ranked(_plain(cells).cast(pa.large_string())) for cells in columns]
    key = f"if(_nb_is_missing(cell), NULL, _nb_key(cell, {literal(case_sensitive)}))"
    keys = private.evaluate(key, pa.concat_arrays([strings([]), *(each for each, _ in spelt)]))
    for spellings, places in spelt:
        yield np.append(_ranked(keys[: len(spellings)])[1], -1)[places]
        keys = keys[len(spellings) :]


def _plain(cells: pa.Array) -> pa.Array:
    """Cells that Arrow can write as text. DuckDB writes the others."""
    kind = cells.type
    easy = pa.types.is_primitive(kind) and not pa.types.is_temporal(kind)
    if easy or pa.types.is_string(kind) or pa.types.is_dictionary(kind):
        return cells
    return private.evaluate("_nb_text(cell)", cells)


def _numbers(name: str, cells: pa.Array) -> Floats:
    if not is_number(cells.type):
        cells = private.evaluate(f"_nb_number(cell, {literal(name)})", cells)
    return to_numpy(cells.cast(pa.float64(), safe=False))


def _date_parts(name: str, cells: pa.Array) -> Iterator[Feature]:
    """The parts that vary, or else the first."""
    moments = private.evaluate(read_sql(Input(name, "date")), cells)
    parts = {
        part: _ranked(private.evaluate(f"_nb_date_part(cell, '{part}')", moments))
        for part in get_args(Part)
    }
    for part in [part for part, (seen, _) in parts.items() if len(seen) > 1] or ["month"]:
        yield Feature(f"{name} ({part})", name, "date", parts[part][1])


def _texts(name: str, cells: pa.Array, scope: Scope, classes: int) -> Iterator[Feature]:
    found = f"nb_tokens(cell, ngrams := {scope.ngrams})"
    lists = private.evaluate(f"if(_nb_is_missing(cell), NULL, {found})", cells)
    rows, present = to_numpy(pc.list_parent_indices(lists)), flags(lists.is_valid())
    words, codes = _ranked(lists.flatten())
    if scope.vocabulary:
        words = strings(scope.vocabulary).cast(words.type)
        codes = to_numpy(pc.index_in(lists.flatten(), words), -1).astype(np.intp)

    def feature(term: str, chosen: np.ndarray) -> Feature:
        used = np.append(chosen, False)[codes]
        renumbered = (chosen.cumsum() - 1)[codes[used]]
        return Feature(term, name, "text", Tokens(rows[used], renumbered, chosen.sum(), present))

    apart = flags(pc.match_substring(words, " ")) & (scope.text_model == "damped")
    yield feature(name, ~apart)
    if 0 < apart.sum() * classes <= _MOST_WORD_PAIRS:
        yield feature(f"{name} (word pairs)", apart)
