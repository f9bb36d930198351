"""Finding the rows that belong together, so that tuning and cross-validation never part them.

The lines of an order, the flights of a day and the copies of a row vouch for each other. A model
that is tested on one of them after training on another looks better than it will be on new rows.
`find_key` chooses the identifier or date that makes the groups, and `find_groups` numbers them.
Where there is no such column, `find_groups` looks for copies, or for a number that acts as one.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.apply import distinct_cells
from nbsql.engine import private
from nbsql.engine.arrays import Flags, Floats, Indexes, flags, strings, to_arrow, to_numpy, whole
from nbsql.engine.hashing import Hashes
from nbsql.engine.names import name_key
from nbsql.engine.private import Connection
from nbsql.engine.quoting import identifier, literal
from nbsql.errors import NbsqlError, listed
from nbsql.training.digests import digests, hash_labels
from nbsql.training.options import TrainOptions

Roles = Mapping[str, tuple[str, str | None]]
"""Each column's kind and the note that explains it, as `nb_features` gives them."""

# A column must make more groups than this, and its rows must agree in class by this many standard
# errors more than shuffled classes would.
_FEWEST_GROUPS = 30
_STANDARD_ERRORS = 3
# An identifier that is also a feature, such as a store's, usually comes back in new rows. It makes
# groups only if its rows nearly always share their class, as the rows of one case do.
_AGREEMENT_OF_ONE_CASE = 0.9
# Columns with these names are identifiers too, though they do not end in `id` or `number`.
_NAMES_OF_CASES = re.compile(
    r"(customer|client|patient|account|user|member|employee|student|household|order|invoice)"
    r"( ?name)?|(.* )?e ?mail( address)?"
)
# A number that is no identifier makes groups only if they average no more rows than this.
_MOST_ROWS_A_CASE = 20
# A value with more than this share of the rows stands for "none", as 0 or 1900-01-01 do.
_PLACEHOLDER_SHARE = 0.1
# Equal rows are copies if chance would give their values fewer times than this.
_BY_CHANCE = 0.01
# Copies change no figure unless they are over this share of some class.
_FEWEST_COPIES = 0.03
# A sample takes larger groups than this in pieces, or it would hold only a few days.
_ROWS_A_PIECE = 25
# The cases of a larger table of counts than this are dealt several at a time.
_MOST_CASES = 500_000
# A column that the model leaves out is not parsed, so its dates are still text.
_DAY_IN_TEXT = r"^(?P<day>(?:\d{1,4}|\pL{3,9})[-/. ]+(?:\d\d?|\pL{3,9})[-/., ]+\d{2,4})(?:[ T]|$)"


@dataclass(frozen=True)
class Key:
    """A column whose rows with one value, or on one day, form a group."""

    column: str
    by_day: bool = False
    named: bool = False
    """It was named in `group_by`, and needs no test."""
    is_feature: bool = False
    pieces: int = 1
    """How many pieces a sample cuts each group into."""

    def digests(self, cells: pa.Array | pa.ChunkedArray) -> Hashes:
        """A hash of each row's value or day, which is 0 where it has none."""
        cells = whole(cells)
        if self.by_day and pa.types.is_temporal(cells.type):
            day = cells.cast(pa.timestamp("us"), safe=False).cast(pa.date32(), safe=False)
            cells = day.cast(pa.int32())
        elif self.by_day:
            cells = pc.extract_regex(cells.cast(pa.large_string()), _DAY_IN_TEXT).flatten()[0]
        elif pa.types.is_floating(cells.type):
            return np.where(flags(cells.is_null(nan_is_null=True)), np.uint64(0), digests([cells]))
        elif self.named and not pa.types.is_integer(cells.type):
            distinct, which = distinct_cells(cells)
            return hash_labels(private.evaluate("_nb_key(cell, false)", distinct)).take(which)
        return hash_labels(cells)

    def sampling_digests(self, cells: pa.Array | pa.ChunkedArray, rows: Hashes) -> Hashes:
        """A hash to sample by, which the rows of a group, or of one piece of it, share."""
        groups = self.digests(cells)
        pieces = (rows >> np.uint64(32)) % np.uint64(self.pieces)
        return np.where(groups == 0, rows, digests([groups >> np.uint64(11), pieces]))


@dataclass(frozen=True, eq=False)
class Groups:
    ids: Indexes
    """Each row's group, from 0. The numbers follow the rows' contents, and not their order."""
    divisible: Flags
    """True where a row's weight counts separate cases, each of which is a group of its own."""
    count: float
    """The number of groups, with each of those cases."""
    sentence: str | None = None
    """What was kept together, if anything was."""

    def deal(self, classes: Indexes, folds: int, seed: int = 0) -> Indexes:
        """Each row's fold, from 0. Groups stay whole, and the folds share each class evenly.

        A group counts as of its rarest class, and the largest groups are dealt first.
        """
        sizes, rarity = np.bincount(self.ids), np.bincount(classes).argsort(kind="stable").argsort()
        strata = np.full(len(sizes), len(rarity))
        np.minimum.at(strata, self.ids, rarity[classes])
        turns = strata * 64 + 63 - np.log2(sizes).astype(np.intp)
        order = np.random.default_rng(seed).permutation(len(sizes))
        # NumPy sorts small integers in linear time.
        order = order[turns.astype(np.min_scalar_type(turns.max()))[order].argsort(kind="stable")]
        dealt = np.empty(len(sizes), np.intp)
        dealt[order] = np.arange(len(sizes)) % folds
        return dealt[self.ids]

    def split(
        self, classes: Indexes, weights: Floats, folds: int, seed: int = 0
    ) -> tuple[Indexes, Floats, Indexes]:
        """`deal`, with the cases of each count dealt separately, as if they were rows.

        Returns row numbers, weights and folds. A divisible row has an entry for each of its folds.
        """
        if not self.divisible.any():
            return np.arange(len(classes)), weights, self.deal(classes, folds, seed)
        parts = np.ceil(weights * min(1, _MOST_CASES / weights.sum()))
        parts = np.where(self.divisible, parts, 1).astype(np.intp)
        order = self.ids.argsort(kind="stable")
        rows = order.repeat(parts[order])
        starts = self.divisible[rows] | (np.diff(self.ids[rows], prepend=-1) != 0)
        dealt = replace(self, ids=starts.cumsum() - 1).deal(classes[rows], folds, seed)
        entries, held = np.unique(rows * folds + dealt, return_counts=True)
        rows, dealt = np.divmod(entries, folds)
        return rows, weights[rows] * held / parts[rows], dealt


def find_key(con: Connection, source: str, options: TrainOptions, roles: Roles) -> Key | None:
    """The column that groups the rows of the view `source`, if any does."""
    rows = con.sql(f"FROM {identifier(source)}")
    target = spelt(rows, options.target)

    def read(key: Key) -> tuple[pa.Array, Indexes]:
        found = rows.select(f"{identifier(key.column)}, {identifier(target)}").to_arrow_table()
        labels = Key(target, named=True).digests(found[1])
        classes = np.unique(labels[labels != 0], return_inverse=True)[1]
        return whole(found[0]).filter(to_arrow(labels != 0)), classes

    return choose_key(candidate_keys(rows, options, roles), read)


def spelt(rows: duckdb.DuckDBPyRelation, column: str) -> str:
    """The column's name as the rows spell it."""
    for name in rows.columns:
        if name_key(name) == name_key(column):
            return name
    raise NbsqlError(f"There is no column '{column}'. The columns are {listed(rows.columns)}.")


def candidate_keys(rows: duckdb.DuckDBPyRelation, options: TrainOptions, roles: Roles) -> list[Key]:
    """The column that `group_by` names, or else every identifier and every date."""
    if options.group_by == "":
        return []
    if options.group_by is not None:
        if name_key(options.group_by) == name_key(options.target):
            raise NbsqlError(
                f"group_by cannot be the target, '{options.target}': each class would be tested by"
                " a model that had never seen it. Name a column such as a customer's id."
            )
        return [Key(spelt(rows, options.group_by), named=True)]
    roles = {name_key(name): role for name, role in roles.items()}
    identifiers = flags(private.evaluate("_nb_named_like_id(cell)", strings(rows.columns)))
    keys, unread = {}, []
    for name, column_type, is_identifier in zip(rows.columns, rows.types, identifiers, strict=True):
        kind, note = roles.get(name_key(name), ("ignored", None))
        if name_key(name) in (name_key(options.target), name_key(options.weight or "")):
            continue
        is_identifier |= bool(_NAMES_OF_CASES.fullmatch(re.sub(r"[\W_]+", " ", name.lower())))
        if column_type.id.startswith(("date", "timestamp")):
            keys[name] = Key(name, by_day=True)
        elif is_identifier or (note or "").startswith("mostly distinct"):
            keys[name] = Key(name, is_feature=kind != "ignored")
        if column_type.id in ("varchar", "enum") and kind == "ignored" and not is_identifier:
            unread.append(name)
    if unread:
        day = literal(_DAY_IN_TEXT)
        tests = (f"avg(regexp_matches({identifier(c)}::VARCHAR, {day})::INT) > 0.5" for c in unread)
        [are_dates] = rows.aggregate(", ".join(tests)).fetchall()
        keys |= {name: Key(name, by_day=True) for name in compress(unread, are_dates)}
    return list(keys.values())


def choose_key(keys: Sequence[Key], read: Callable[[Key], tuple[pa.Array, Indexes]]) -> Key | None:
    """The key whose groups agree most in class, of those that agree more than chance explains.

    `read` gives a key's cells and the classes of their rows: all the rows, or a sample by that key.
    """
    best, most = None, 0.0
    for key in sorted(keys, key=lambda key: key.column):
        cells, classes = read(key)
        hashes = key.digests(cells)
        values = _without_placeholders(key, hashes)
        _, groups, sizes = np.unique(values[values != 0], return_inverse=True, return_counts=True)
        if key.named:
            strength = math.inf
        elif _FEWEST_GROUPS < len(sizes) < len(groups):
            agreement, error = _intraclass_correlation(groups, classes[values != 0])
            least = max(_STANDARD_ERRORS * error, _AGREEMENT_OF_ONE_CASE * key.is_feature)
            # Only the rows that share a group can vouch for each other.
            strength = agreement * sizes[sizes > 1].sum() if agreement > least else 0
        else:
            continue
        if strength > most:
            # A placeholder's rows count here, or a sample would take all of them or none.
            sizes = np.append(sizes, np.count_nonzero(hashes != values))
            usual_size = sizes @ sizes / max(sizes.sum(), 1)
            best, most = replace(key, pieces=int(usual_size // _ROWS_A_PIECE) + 1), strength
    return best


def find_groups(
    rows: pa.Table,
    kinds: Mapping[str, str],
    classes: Indexes,
    weights: Floats,
    key: Key | None,
    search: bool = True,
) -> Groups:
    """The groups that `key` makes. With none, `search` looks for rows that repeat a case.

    `kinds` has the kind of each column that may be evidence. Any other row is a group of its own.
    """
    features = sorted(kinds, key=name_key)
    contents = np.broadcast_to(digests(rows[name] for name in features), len(rows))
    alone = contents + digests([classes, weights])

    def by_key(key: Key) -> Groups:
        ids = _numbered(_without_placeholders(key, key.digests(rows[key.column])), alone)
        same, count = "on the same day of" if key.by_day else "with the same", int(ids.max()) + 1
        sentence = f"Rows {same} '{key.column}' were kept together, in {count:,} groups."
        return Groups(ids, np.zeros(len(rows), bool), count, sentence)

    if key is not None:
        return by_key(key)
    # Two texts are far less likely to be equal than two labels, so a text counts as two values.
    columns = [rows[name] for name in features + [n for n in features if kinds[n] == "text"]]
    counted = _is_table_of_counts(columns, contents + digests([classes]), weights)
    cases = weights if counted else np.ones(len(rows))
    copied = _copies(columns, contents, classes, cases) if search else np.zeros(len(rows), bool)
    ids = _numbered(np.where(copied, contents | np.uint64(1), np.uint64(0)), alone)
    divisible = (cases > 1) & ~copied
    count = int(ids.max()) + 1 + (cases[divisible] - 1).sum()

    numbers = [name for name in features if kinds[name] in ("numeric", "binned")]
    if search and not divisible.any() and (key := _number_as_key(rows, numbers, classes, alone)):
        found = by_key(key)
        # Copies repeat their numbers too, and are the plainer reason if they explain as much.
        if len(rows) / _MOST_ROWS_A_CASE <= found.count < 0.75 * count:
            return found
    sentence = f"Copies of a row were kept together, which leaves {count:,.0f} separate rows."
    return Groups(ids, divisible, count, sentence if copied.any() else None)


def _number_as_key(
    rows: pa.Table, numbers: Sequence[str], classes: Indexes, hashes: Hashes
) -> Key | None:
    """A number that tells cases apart, as a customer's savings do on each of their orders.

    Rows with equal values share their class. Rows with neighbouring values do not, as they would
    if the number's size decided the class.
    """
    # A sample of this size holds 50 pairs or more, if each row has a sibling.
    size = max(2000, 10 * math.sqrt(len(rows)))
    some = np.flatnonzero(digests([hashes]) < 2.0**64 * size / len(rows))
    sample, classes = rows.select(numbers).take(to_arrow(some)), classes[some]
    keys = [Key(name, is_feature=True) for name in numbers]
    if key := choose_key(keys, lambda key: (whole(sample[key.column]), classes)):
        ranks = to_numpy(pc.rank(whole(sample[key.column]), tiebreaker="dense")).astype(np.intp) - 1
        class_of_value = np.zeros(ranks.max() + 1, np.intp)
        np.maximum.at(class_of_value, ranks, classes)
        neighbours = np.arange(len(class_of_value)) // 2
        if _intraclass_correlation(neighbours, class_of_value)[0] < 0.5:
            return key
    return None


def _without_placeholders(key: Key, values: Hashes) -> Hashes:
    """The key's digests, with 0 for a placeholder too unless the key was named."""
    if key.named:
        return values
    distinct, sizes = np.unique(values, return_counts=True)
    placeholders = distinct[sizes > _PLACEHOLDER_SHARE * len(values)]
    # NumPy 2.0 overflows on 64-bit hashes unless it sorts.
    return np.where(np.isin(values, placeholders, kind="sort"), np.uint64(0), values)


def _numbered(groups: Hashes, rows: Hashes) -> Indexes:
    """Number the groups from 0 in the order of their hashes. A row of group 0 stands alone."""
    hashes = np.where(groups == 0, rows, groups)
    order = hashes.argsort()
    starts = (groups[order][1:] == 0) | (np.diff(hashes[order]) != 0)
    ids = np.zeros(len(order), np.intp)
    ids[order[1:]] = starts.cumsum()
    return ids


def _intraclass_correlation(groups: Indexes, classes: Indexes) -> tuple[float, float]:
    """How far the rows of a group agree in class, and its standard error under shuffled classes.

    This is Fleiss and Cuzick's estimate: 1 if they always agree, and 0 if only as any rows do.
    """
    sizes, shares = np.bincount(groups), np.bincount(classes) / len(classes)
    impurity = 1 - float(shares @ shares)
    if not impurity:
        return 0, 0
    cells, together = np.unique(groups * len(shares) + classes, return_counts=True)
    within = len(groups) - (together**2 / sizes[cells // len(shares)]).sum()
    scale = impurity * (len(groups) - len(sizes))
    spread = shares @ shares - 2 * (shares**3).sum() + (shares @ shares) ** 2
    return 1 - within / scale, math.sqrt(2 * spread * (1 - 1 / sizes).sum()) / scale


def _is_table_of_counts(columns: Sequence[pa.ChunkedArray], rows: Hashes, weights: Floats) -> bool:
    """Whether the weights count cases, where a survey's say how much one case stands for.

    Counts are whole. Either the rarest is 1, or the table lists a good part of all the possible
    rows and yet none of them twice.
    """
    if (weights == 1).all() or (weights % 1).any():
        return False
    if weights.min() == 1:
        return True
    listed_once = len(np.unique(rows)) == len(rows)
    return listed_once and bool(np.median(_expected(columns, np.ones(len(rows)))) > 0.1)


def _copies(
    columns: Sequence[pa.ChunkedArray], contents: Hashes, classes: Indexes, cases: Floats
) -> Flags:
    """True for rows that repeat, always with one class, though chance would not repeat them."""
    _, equal = np.unique(contents, return_inverse=True)
    some_class = np.empty(len(equal), np.intp)
    some_class[equal] = classes
    mixed = np.bincount(equal, classes != some_class[equal]) > 0
    found: Flags = ((np.bincount(equal, cases) > 1) & ~mixed)[equal]

    def enough() -> bool:
        copied = np.bincount(classes, cases * found)
        return bool((copied > _FEWEST_COPIES * np.bincount(classes, cases)).any())

    if enough():
        found &= _expected(columns, cases) < _BY_CHANCE
    return found & enough()


def _expected(columns: Sequence[pa.ChunkedArray], cases: Floats) -> Floats:
    """How many cases would have each row's values, if the columns were independent."""
    expected = np.full(len(cases), cases.sum())
    for column in columns:
        _, values = np.unique(digests([column]), return_inverse=True)
        expected *= (np.bincount(values, cases) / cases.sum())[values]
    return expected
