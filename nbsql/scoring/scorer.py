"""One model's scorer: from rows of evidence to each term's contribution, and so to posteriors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeAlias, TypeVar, assert_never

import numpy as np
import pyarrow as pa

from nbsql.engine import private
from nbsql.engine.arrays import strings, to_arrow, whole
from nbsql.errors import NbsqlError, listed
from nbsql.model import bayes
from nbsql.model.bayes import Indexes
from nbsql.model.derived import DerivedTables
from nbsql.model.formats import ColumnFormat
from nbsql.model.terms import Curve, Floats, Keys, Lookup, Term, Words
from nbsql.scoring.cells import UNSEEN
from nbsql.scoring.curves import Curves
from nbsql.scoring.encoding import Encoded, Encoder, Rows
from nbsql.scoring.lookups import Lookups
from nbsql.scoring.places import ByKeys
from nbsql.scoring.steps import Step, Steps
from nbsql.scoring.text import Text

Shape: TypeAlias = Lookups | Curves | Text
"""Terms of one shape. Each gives their `logs` (terms by rows by classes) and one term's `steps`,
and can `spell` a value from its code: a place, a number or a word's index."""
Result = TypeVar("Result")

# A batch has about this many cells or bytes of text, and posteriors, within these numbers of rows.
_BATCH, _POSTERIORS = 2**20, 2**18
_FEWEST_ROWS, _MOST_ROWS = 2**9, 2**15
# The contributions that are worked out at once, so that they fit a CPU's cache.
_WORKING = 2**17
# Between NumPy's calls each thread needs the GIL, so more would only wait.
_MOST_THREADS = 4


def _shapes(terms: Sequence[Term], encoder: Encoder) -> list[Shape]:
    lookups: list[Lookup] = []
    curves: list[Curve] = []
    shapes: list[Shape] = []
    for term in terms:
        match term:
            case Lookup():
                lookups.append(term)
            case Curve():
                curves.append(term)
            case Words():
                shapes.append(Text(term))
            case _:
                assert_never(term)
    if lookups:
        shapes.append(Lookups(lookups, encoder))
    if curves:
        shapes.append(Curves(curves, encoder))
    return shapes


class Scorer:
    """Scores rows by a model's tables. Several threads may share one.

    `raw` cells are read by the model's stored readings. Others have been read already, or come
    from a model that has none, and are taken as they are. `partial` skips an absent column.
    """

    def __init__(self, tables: DerivedTables, raw: bool = False) -> None:
        tables.require_two_classes()
        self.tables, self.raw = tables, raw
        self.labels = strings(tables.classes.labels)
        self.features = strings(term.name for term in tables.terms)
        self.encode = Encoder(tables, raw)
        order = {term: position for position, term in enumerate(tables.terms)}
        self.shapes = {
            shape: np.array([order[term] for term in shape.terms])
            for shape in _shapes(tables.terms, self.encode)
        }
        """The terms by shape, and their positions among the model's."""
        self._start = bayes.log(tables.classes.start)
        self._has_text = any(each.read_as == "text" for each in tables.inputs)
        self._named = self._by_class(None)
        self._target = self._by_class(tables.formats.get(tables.settings.target) if raw else None)

    def in_batches(
        self, work: Callable[[Encoded], Result], rows: Rows, partial: bool = False
    ) -> list[Result]:
        """The work's result for each batch of the rows, in order. Threads share the batches."""
        size = min(_BATCH // (len(self.tables.terms) + 1), _POSTERIORS // len(self.labels))
        size = min(max(size, _FEWEST_ROWS), _MOST_ROWS)
        if self._has_text and len(rows) > _FEWEST_ROWS:
            size = min(size, max(1, _BATCH * len(rows) // (rows.nbytes + 1)))
        if len(rows) <= size:
            return [work(self.encode(rows, partial))]
        with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as threads:
            starts = range(0, len(rows), size)
            return list(
                threads.map(lambda at: work(self.encode(rows.slice(at, size), partial)), starts)
            )

    def parts(self, seen: Encoded, shapes: Iterable[Shape]) -> Iterator[tuple[Indexes, Floats]]:
        """Contributions, a few terms at a time: their positions, and terms by rows by classes."""
        step = max(1, _WORKING // (seen.size * len(self.labels) + 1))
        for shape in shapes:
            for start in range(0, len(shape.terms), step):
                part = slice(start, start + step)
                yield self.shapes[shape][part], shape.logs(seen, part)

    def joint_log_likelihood(self, seen: Encoded) -> Floats:
        """Rows by classes: the log of each numerator in Bayes' rule."""
        # Classes by rows, so that NumPy's inner loops are long from here on.
        joint: Floats = self._start[:, None].repeat(seen.size, axis=1)
        for _, logs in self.parts(seen, self.shapes):
            np.add(joint, logs.sum(axis=0).T, out=joint, order="C")
        return joint.T

    def _contributions(self, seen: Encoded) -> Floats:
        found = np.empty((len(self.tables.terms), seen.size, len(self.labels)))
        for positions, logs in self.parts(seen, self.shapes):
            found[positions] = logs
        return found.swapaxes(0, 1)

    def contributions(self, rows: Rows, partial: bool = False) -> Floats:
        """Rows by terms by classes: the log of each factor, with its power. 0 where skipped."""
        return np.concatenate(self.in_batches(self._contributions, rows, partial))

    def joint_logs(self, rows: Rows, partial: bool = False) -> Floats:
        """Rows by classes: the log of the prior times the offset, plus the contributions."""
        return np.concatenate(self.in_batches(self.joint_log_likelihood, rows, partial))

    def posteriors(self, rows: Rows, partial: bool = False) -> Floats:
        """Rows by classes; all NaN in a row where every class is impossible."""
        return np.concatenate(
            self.in_batches(
                lambda seen: bayes.normalise(self.joint_log_likelihood(seen)), rows, partial
            )
        )

    def decide(self, posteriors: Floats) -> Indexes:
        """Each row's predicted class, or -1 for none."""
        tables = self.tables
        return bayes.decide(posteriors, tables.classes, tables.settings.min_confidence)

    @cached_property
    def typed_labels(self) -> pa.Array:
        """The classes in the target column's own type."""
        kind = self.tables.classes.type
        return self.labels if kind == "VARCHAR" else private.evaluate(f"cell::{kind}", self.labels)

    def labelled(self, chosen: Indexes) -> pa.Array:
        """The labels of these classes, with NULL for -1."""
        return self.labels.take(to_arrow(chosen, chosen < 0))

    def places_of(self, seen: Encoded) -> dict[str, Indexes]:
        """For each Lookup, by name, each row's place, or MISSING or UNSEEN."""
        return {
            term.name: places
            for shape in self.shapes
            if isinstance(shape, Lookups)
            for term, places in zip(shape.terms, shape.places(seen, slice(None)), strict=True)
        }

    def _by_class(self, column_format: ColumnFormat | None) -> ByKeys:
        classes = self.tables.classes
        index = Keys("class", classes.labels, classes.matches, all_words=False)
        return ByKeys([index], self.tables.settings.case_sensitive, column_format)

    def class_indexes(self, labels: pa.Array) -> Indexes:
        """The class that each cell of the target column stands for, or MISSING or UNSEEN."""
        places: Indexes = self._target({"class": whole(labels)})[0]
        return places

    def known_classes(self, labels: pa.Array) -> Indexes:
        """The same for classes that a caller names, where one that is no class is an error."""
        indexes: Indexes = self._named({"class": labels})[0]
        if (unknown := indexes == UNSEEN).any():
            raise NbsqlError(
                f"There is no class {listed(labels.filter(unknown).unique().to_pylist())}."
                f" The classes are {listed(self.tables.classes.labels)}."
            )
        return indexes

    def steps_by_term(self, seen: Encoded) -> list[Steps]:
        """A batch's explanation: the prior, any offset, and then each term's lines."""
        classes, rows = self.tables.classes, np.arange(seen.size)
        first = [Step(None, "prior", None, bayes.log(classes.priors), classes.priors)]
        if classes.offsets is not None:
            first.append(Step(None, "offset", None, bayes.log(classes.offsets), classes.offsets))
        logs = self._contributions(seen)
        found = {
            position: shape.steps(seen, at, logs[:, position])
            for shape, positions in self.shapes.items()
            for at, position in enumerate(positions.tolist())
        }
        opening = [Steps(rows, np.zeros_like(rows), [step]) for step in first]
        return opening + [found[position] for position in range(len(found))]

    def steps(self, rows: Rows, partial: bool = False) -> list[list[Step]]:
        """Each row's calculation, line by line. Their logs add up to its `joint_logs`."""
        lines: list[list[Step]] = [[] for _ in range(len(rows))]
        for steps in self.steps_by_term(self.encode(rows, partial)):
            for row, which in zip(steps.rows.tolist(), steps.which.tolist(), strict=True):
                lines[row].append(steps.distinct[which])
        return lines
