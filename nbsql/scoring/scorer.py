"""A model's scorer: from rows of evidence to their posteriors and their predicted class."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import TypeVar, assert_never

import numpy as np
import pyarrow as pa

from nbsql.engine import private
from nbsql.engine.arrays import Floats, Indexes, strings, to_arrow, whole
from nbsql.errors import NbsqlError, listed
from nbsql.model import bayes
from nbsql.model.derive import derive
from nbsql.model.derived import DerivedTables
from nbsql.model.formats import ColumnFormat
from nbsql.model.stored import StoredModel
from nbsql.model.terms import Curve, Keys, Lookup, Quadratic, Term, Words
from nbsql.scoring.encoding import UNSEEN, Categories, Encoded, Encoder, Rows
from nbsql.scoring.explaining import Step, as_lists, by_row, explain
from nbsql.scoring.text import text_logs, word_weights

Result = TypeVar("Result")
LogFactor = Callable[[Encoded], Floats]
"""Gives rows by classes: the log of a term's likelihood times its power, or 0 if it is skipped."""

# A batch has about this many cells or bytes of text, and posteriors, within these numbers of rows.
_CELLS, _POSTERIORS = 2**22, 2**18
_FEWEST_ROWS, _MOST_ROWS = 2**9, 2**15
_TEXT_BYTES = 2**20
# So many numbers fit a CPU's cache.
_CACHED_CELLS = 2**17
# Between NumPy's calls each thread needs the GIL, so more would only wait.
_MOST_THREADS = 4


@dataclass(frozen=True, eq=False)
class Prediction:
    """A batch's result."""

    joint: Floats
    """Rows by classes: the log of each numerator in Bayes' rule."""
    posteriors: Floats
    """Rows by classes; all NaN in a row where every class is impossible."""
    chosen: Indexes
    """Each row's predicted class, or -1 for none."""

    @property
    def confidence(self) -> Floats:
        """The posterior of the predicted class or, if there is none, of the likeliest."""
        own = self.posteriors[np.arange(len(self.chosen)), self.chosen]
        return np.where(self.chosen < 0, self.posteriors.max(axis=1), own)


class Scorer:
    """Scores rows by a model's tables. Several threads may share one.

    A prediction is `scorer.predict(scorer.encode(rows))`.
    """

    def __init__(self, tables: DerivedTables) -> None:
        tables.require_two_classes()
        self.tables = tables
        self.labels = strings(tables.classes.labels)
        self.encode = Encoder(tables)
        self.log_factors = {term: _log_factor(term) for term in tables.terms}
        self._log_start = bayes.log(tables.classes.start)
        self._curves = _NormalCurves(tables, self.encode.numeric)

    def predict(self, encoded: Encoded) -> Prediction:
        """Bayes' rule: multiply the prior by each likelihood, normalise, and choose a class."""
        joint = self.joint_log_likelihood(encoded)
        posteriors = bayes.normalise(joint)
        return Prediction(joint, posteriors, self.decide(posteriors))

    def joint_log_likelihood(self, encoded: Encoded) -> Floats:
        """Rows by classes: the log of the prior and any offset, plus that of each term's factor."""
        joint = np.tile(self._log_start, (encoded.size, 1))
        for term, log_factor in self.log_factors.items():
            if term not in self._curves.rows:
                joint += log_factor(encoded)
        # Column by column, so that NumPy's inner loops are long when it works across the classes.
        joint = np.asfortranarray(joint)
        self._curves.add_to(joint, encoded)
        return joint

    def decide(self, posteriors: Floats) -> Indexes:
        """Each row's predicted class, or -1 for none."""
        return bayes.decide(posteriors, self.tables.classes, self.tables.settings.min_confidence)

    def in_batches(
        self,
        work: Callable[[Encoded], Result],
        rows: Rows,
        partial: bool = False,
        raw_cells: bool = False,
    ) -> list[Result]:
        """The work's result for each batch of the rows, in order. Threads share the batches."""
        size = min(_CELLS // (len(self.tables.terms) + 1), _POSTERIORS // len(self.labels))
        size = min(max(size, _FEWEST_ROWS), _MOST_ROWS)
        if len(rows) > _FEWEST_ROWS and self.tables.texts:
            size = min(size, max(1, _TEXT_BYTES * len(rows) // (rows.nbytes + 1)))
        if len(rows) <= size:
            return [work(self.encode(rows, partial, raw_cells))]

        def batch(start: int) -> Result:
            return work(self.encode(rows.slice(start, size), partial, raw_cells))

        with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as threads:
            return list(threads.map(batch, range(0, len(rows), size)))

    def joint_logs(self, rows: Rows, partial: bool = False) -> Floats:
        """`joint_log_likelihood` for any number of rows."""
        return np.concatenate(self.in_batches(self.joint_log_likelihood, rows, partial))

    def steps(self, rows: Rows, partial: bool = False) -> list[list[Step]]:
        """Each row's calculation, line by line. Their logs add up to its `joint_logs`."""
        return by_row(explain(self.tables, self.encode(rows, partial), self.log_factors), len(rows))

    def explanations(self, encoded: Encoded) -> pa.ListArray:
        """The same as `nb_explain` lists it."""
        return as_lists(explain(self.tables, encoded, self.log_factors), self.labels, encoded.size)

    @cached_property
    def typed_labels(self) -> pa.Array:
        """The classes in the target column's own type."""
        kind = self.tables.classes.type
        return self.labels if kind == "VARCHAR" else private.evaluate(f"cell::{kind}", self.labels)

    def class_indexes(self, labels: pa.Array) -> Indexes:
        """The class that each cell of the target column stands for, or MISSING or UNSEEN."""
        return self._target.codes(whole(labels))

    def known_classes(self, labels: pa.Array) -> Indexes:
        """The same for classes that a caller names, where one that is no class is an error."""
        indexes = self._class_names.codes(labels)
        if (unknown := indexes == UNSEEN).any():
            names = labels.filter(to_arrow(unknown)).unique().to_pylist()
            raise NbsqlError(
                f"There is no class {listed(names)}."
                f" The classes are {listed(self.tables.classes.labels)}."
            )
        return indexes

    def class_index(self, label: object) -> int:
        """The index of the one class that a caller names."""
        [index] = self.known_classes(strings([str(label)]))
        if index < 0:
            raise NbsqlError(f"Name one of the classes {listed(self.tables.classes.labels)}.")
        return int(index)

    @cached_property
    def _target(self) -> Categories:
        return self._classes(self.tables.formats.get(self.tables.settings.target))

    @cached_property
    def _class_names(self) -> Categories:
        return self._classes(None)

    def _classes(self, column_format: ColumnFormat | None) -> Categories:
        classes = self.tables.classes
        index = Keys("class", classes.labels, classes.matches, all_words=False)
        return Categories(index, self.tables.settings.case_sensitive, column_format)


def _log_factor(term: Term) -> LogFactor:
    if not term.power:  # Even 0 to the power 0 is 1.
        return lambda encoded: np.zeros((encoded.size, term.n.shape[-1]))
    match term:
        case Lookup():
            # UNSEEN and MISSING count from the end, and land on two rows of zeros.
            table = np.pad(term.power * bayes.log(term.probability), [(0, 2), (0, 0)])
            return lambda encoded: table.take(encoded.codes[term.index], axis=0)
        case Curve():
            # Classes by one row, so that NumPy's inner loop is the long one.
            centre, *coefficients = np.array(astuple(term.quadratic))[:, :, None]
            curve = Quadratic(centre, *(term.power * each for each in coefficients))
            return lambda encoded: _curve_logs(term, curve, encoded.numbers[term.name])
        case Words():
            weights = word_weights(term)
            return lambda encoded: text_logs(encoded.tokens[term], weights)
        case _:
            assert_never(term)


def _curve_logs(term: Curve, curve: Quadratic, x: Floats) -> Floats:
    logs = bayes.log_quadratic(x, curve)
    if term.family.of_counts:
        if (wrong := (x < 0) | (x > np.floor(x))).any():
            raise NbsqlError(
                f"Column '{term.name}' is a count, but holds {x[wrong][0]:.15g}, which is not a"
                " whole number, 0 or more. Correct the value, or train with the column as numeric."
            )
        logs -= term.power * bayes.log_factorial(x)
    if (missing := np.isnan(x)).any():
        logs[:, missing] = 0
    return logs.T


class _NormalCurves:
    """The sum of all the normal curves' log factors, which is quicker than adding each in turn."""

    def __init__(self, tables: DerivedTables, numeric: Sequence[str]) -> None:
        row_of = {name: row for row, name in enumerate(numeric)}
        curves = [term for term in tables.curves if term.power]
        normal = (t for t in curves if not (t.family.of_counts or t.quadratic.linear.any()))
        self.rows = {term: row_of[term.name] for term in normal}
        """Each curve's row of `Encoded.matrix`."""
        self._rows = np.array(list(self.rows.values()))
        self._centre = np.array([term.quadratic.centre for term in self.rows])
        self._constant = np.array([term.power * term.quadratic.constant for term in self.rows])
        self._square = np.array([term.power * term.quadratic.square for term in self.rows])

    def add_to(self, joint: Floats, encoded: Encoded) -> None:
        step = max(1, _CACHED_CELLS // (joint.size + 1))
        for start in range(0, len(self.rows), step):
            part = slice(start, start + step)
            x, constant = encoded.matrix[self._rows[part]], self._constant[part]
            # Terms by classes by rows.
            distances = x[:, None] - self._centre[part, :, None]
            distances *= distances
            if (missing := np.isnan(x)).any():
                np.copyto(distances, 0, where=missing[:, None])
                joint += np.einsum("tr,tc->cr", ~missing, constant).T
            else:
                joint += constant.sum(axis=0)
            joint += np.einsum("tcr,tc->cr", distances, self._square[part]).T


class LoadedModel:
    """A stored model with its derived tables and its scorer, each made on first use."""

    def __init__(self, stored: StoredModel) -> None:
        self.stored = stored

    def __getstate__(self) -> dict[str, object]:
        """A pickle leaves out what can be derived again."""
        return {name: each for name, each in vars(self).items() if name not in ("tables", "scorer")}

    @cached_property
    def tables(self) -> DerivedTables:
        """The derived tables as arrays, which the scorer, compiler and workbook read."""
        return derive(self.stored.rows, self.stored.class_type)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.tables)
