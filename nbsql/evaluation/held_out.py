"""Each row's likelihoods by the model that never saw its fold, for all folds from one pass."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.core.bayes import log
from nbsql.core.derived import Settings
from nbsql.core.options import TrainOptions
from nbsql.core.terms import Floats, Lookup, Term
from nbsql.database.connection import workspace
from nbsql.engine import private
from nbsql.engine.quoting import call
from nbsql.evaluation.folds import Folds
from nbsql.kinds.derive import derive
from nbsql.scoring.cells import distinct_cells
from nbsql.scoring.scorer import term_scorer, whole

# nb_train's limit on classes. Here a class in a fold is one.
_MOST_GROUPS = 1000
# Folds are derived together, up to this many probabilities at a time.
_MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class Form:
    """A feature as one kind of evidence. Bins without `edges` learn their own in each fold."""

    feature: str
    kind: str
    edges: tuple[float, ...] | None = None


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """The logs for the rows of one fold by classes, of one form under one of the settings."""

    form: Form
    settings: Settings
    fold: int
    logs: Floats


def held_out(
    folds: Folds, forms: Sequence[Form], variants: Sequence[Settings]
) -> Iterator[Likelihoods]:
    """Every form's likelihoods under each variant. The variants must count words alike."""
    if not forms:
        return
    columns = [_Column(folds, form) for form in forms]
    for models in _fold_models(folds, forms, variants[0]):
        for settings in variants:
            for term in derive(_under(settings, models), "BIGINT", "folds").terms:
                fold, place = map(int, term.name.split())
                logs = columns[place].log_likelihood(term, fold, settings)
                yield Likelihoods(forms[place], settings, fold, logs)


class _Column:
    """A form's cells. Categories are keyed once here, where a scorer would for every fold."""

    def __init__(self, folds: Folds, form: Form) -> None:
        self._cells, self._tests = whole(folds.rows.evidence[form.feature]), folds.tests
        if form.kind == "categorical":
            distinct, self._places = distinct_cells(self._cells)
            self._keys = private.keys(distinct, folds.rows.tables.settings.case_sensitive)

    def log_likelihood(self, term: Term, fold: int, settings: Settings) -> Floats:
        rows = self._tests[fold]
        if not (isinstance(term, Lookup) and term.edges is None):
            return term_scorer(term, settings).log_likelihood(self._cells.take(rows))
        skipped = np.zeros_like(term.total)
        of_key = [term.matches.get(key, -1) for key in self._keys]
        return np.vstack([log(term.probability), skipped])[of_key].take(self._places[rows], axis=0)


def _fold_models(folds: Folds, forms: Sequence[Form], settings: Settings) -> Iterator[pa.Table]:
    """The rows of `_nb_fold_models`, for as many folds at a time as memory allows."""
    width = len(folds.rows.tables.classes.labels)
    binned = {str(place): form.edges for place, form in enumerate(forms) if form.kind == "binned"}
    with workspace() as con:
        counted = pa.concat_tables(_count(con, folds, forms, settings))
        con.register("counted", counted)
        edges = pa.array(binned.values(), pa.list_(pa.float64()))
        con.register("binned", pa.table({"feature": pa.array(binned, pa.string()), "edges": edges}))
        values = counted.group_by(["feature", "value"]).aggregate([]).num_rows
        step = max(_MOST_CELLS // (values * width), 1)
        for first in range(0, folds.count, step):
            last = min(first + step, folds.count)
            models = call("_nb_fold_models", "counted", "binned", width, first, last, bool(binned))
            yield con.sql(f"FROM {models}").to_arrow_table()


def _count(
    con: duckdb.DuckDBPyConnection, folds: Folds, forms: Sequence[Form], settings: Settings
) -> Iterator[pa.Table]:
    """nb_train's statistics per class and fold, with the features named by their places."""
    rows = folds.rows
    cells = {str(place): rows.evidence[form.feature] for place, form in enumerate(forms)}
    groups = rows.classes * folds.count + folds.of_row
    table = pa.table(cells | {"group": groups, "weight": rows.weights})
    roles: dict[str, list[str]] = {}
    for name, form in zip(cells, forms, strict=True):
        roles.setdefault("categorical" if form.kind == "binned" else form.kind, []).append(name)
    given = {
        name: value
        for name, value in vars(settings).items()
        if name not in ("target", "min_confidence")
    }
    options = TrainOptions.of("group", given | roles | {"features": ()})
    options = replace(options, weight=settings.weight and "weight")
    parts = (np.cumsum(np.bincount(groups) > 0) - 1)[groups] // _MOST_GROUPS
    for part in range(parts.max() + 1):
        con.register("part", table.filter(parts == part) if parts.any() else table)
        yield con.sql(
            f"SELECT * REPLACE (class // {folds.count} AS class), class % {folds.count} AS fold"
            f" FROM ({options.query('part')}) WHERE section <> 'feature' OR value <> 'ignored'"
        ).to_arrow_table()


def _under(settings: Settings, model: pa.Table) -> pa.Table:
    """A model's rows with the alpha and the text rule of `settings`."""
    changes: Mapping[str, object] = {"alpha": settings.alpha, "text_model": settings.text_model}
    detail = model["detail"]
    for name, value in changes.items():
        named = pc.and_kleene(pc.equal(model["section"], "setting"), pc.equal(model["value"], name))
        detail = pc.if_else(named, str(value), detail)
    return model.drop_columns("detail").append_column("detail", detail)
