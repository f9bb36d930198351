"""From rows of cells to what the terms read: numbers, category codes and tokens."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias, assert_never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells import apply
from nbsql.engine.arrays import Flags, Floats, Indexes, strings, to_arrow, to_numpy, whole
from nbsql.engine.hashing import NOT_FOUND, HashIndex, hash_strings
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError, listed
from nbsql.model.derived import LARGEST_NUMBER, DerivedTables
from nbsql.model.formats import ColumnFormat
from nbsql.model.terms import DatePart, Edges, Index, Keys, Pair, Words
from nbsql.scoring.text import Documents, Tokens, Vocabulary

Rows: TypeAlias = pa.Table | pa.RecordBatch | pa.StructArray

MISSING = -1
UNSEEN = -2

# Up to here, Arrow can afford to build its table of a column's values anew for each batch.
_FEW_VALUES = 500
# Up to here, counting the edges below a number is quicker than a binary search.
_FEW_EDGES = 128
# Columns of these types are copied as they are, and checked all at once.
_PLAIN_TYPES = (pa.float64(), pa.int64(), pa.int32())


@dataclass(frozen=True, eq=False)
class Encoded:
    """A batch of rows, as one model reads them. An absent column is missing in every row."""

    size: int
    cells: Mapping[str, pa.Array]
    """The model's columns as they were given, without the absent ones."""
    numbers: Mapping[str, Floats]
    """Each column of numbers, with NaN where it is missing."""
    matrix: Floats
    """The same numbers as one array, columns by rows."""
    outside: Mapping[str, Flags]
    """For each column that has any, the rows whose number is far outside the training range."""
    codes: Mapping[Index, Indexes]
    """For each Lookup's index and each axis of a pair: the row of its table, MISSING or UNSEEN."""
    tokens: Mapping[Words, Tokens]

    def has_text(self, term: Words) -> Flags:
        """True in the rows where the term's text is not missing."""
        documents = self.tokens[term].documents
        return ~documents.missing.take(documents.text_of_row)


class Encoder:
    """Encodes batches of rows for one model. Several threads may share it."""

    def __init__(self, tables: DerivedTables) -> None:
        self.tables = tables
        self.inputs = {column.name: column for column in tables.inputs}
        self.numeric = [column.name for column in tables.inputs if column.read_as == "number"]
        self._plain = {
            name for name in self.numeric if not self.inputs[name].format.missing_numbers
        }
        ranges = np.reshape([self.inputs[name].believable for name in self.numeric], (-1, 2))
        largest = np.nextafter(LARGEST_NUMBER, 0)
        self._low, self._high = ranges.clip(-largest, largest).T[:, :, None]
        self._checked = [column for column in tables.inputs if apply.needs_check(column)]
        # A pair's axes come before the pair.
        indexes = (each for term in tables.lookups for each in (*term.axes, term.index))
        self._indexes: list[Index] = list(dict.fromkeys(indexes))
        case_sensitive = tables.settings.case_sensitive
        self._categories = {
            index: Categories(index, case_sensitive, self.inputs[index.column].column_format)
            for index in self._indexes
            if isinstance(index, Keys)
        }
        self._vocabularies = {term: Vocabulary(term) for term in tables.texts}

    def __call__(self, rows: Rows, partial: bool = False, raw_cells: bool = False) -> Encoded:
        """`partial` allows an absent column. `raw_cells` have not been through `open_table`."""
        size, cells = len(rows), self._columns(rows, partial)
        for column in self._checked:
            if raw_cells and column.name in cells:
                apply.check_typed(cells[column.name], column)

        matrix, outside = self._numbers(cells, size)
        numbers = dict(zip(self.numeric, matrix, strict=True))
        dates = (name for name in cells if self.inputs[name].read_as == "date")
        hours = {name: apply.hours(cells[name], self.inputs[name]) for name in dates}

        codes: dict[Index, Indexes] = {}
        for index in self._indexes:
            match index:
                case Pair():
                    codes[index] = _pair_codes(index, codes[index.first], codes[index.second])
                case _ if index.column not in cells:
                    codes[index] = np.full(size, MISSING)
                case Keys():
                    codes[index] = self._categories[index].codes(cells[index.column])
                case Edges():
                    codes[index] = bin_codes(index, numbers[index.column], cells[index.column].type)
                case DatePart():
                    codes[index] = date_codes(index, hours[index.column])
                case _:
                    assert_never(index)

        documents = {
            name: Documents(cells.get(name, pa.nulls(size)), self.inputs[name].format.missing)
            for name in {term.column for term in self._vocabularies}
        }
        tokens = {t: each.find(documents[t.column]) for t, each in self._vocabularies.items()}
        return Encoded(size, cells, numbers, matrix, outside, codes, tokens)

    def _columns(self, rows: Rows, partial: bool) -> dict[str, pa.Array]:
        if isinstance(rows, pa.StructArray):
            names, columns = rows.type.names, rows.flatten()
        else:
            names, columns = rows.schema.names, rows.columns
        found = _found(tuple(self.inputs), tuple(names), partial)
        return {name: whole(columns[position]) for name, position in found.items()}

    def _numbers(self, cells: Mapping[str, pa.Array], size: int) -> tuple[Floats, dict[str, Flags]]:
        """The columns of numbers as one matrix, and which are far outside the training range."""
        matrix = np.empty((len(self.numeric), size))
        for row, name in zip(matrix, self.numeric, strict=True):
            if name not in cells:
                row[:] = np.nan
            elif name in self._plain and cells[name].type in _PLAIN_TYPES:
                row[:] = to_numpy(cells[name])
            else:
                row[:] = apply.numbers(cells[name], self.inputs[name])
        far = (matrix < self._low) | (matrix > self._high)
        outside = {self.numeric[at]: far[at] for at in far.any(axis=1).nonzero()[0]}
        for name in outside:
            apply.numbers(cells[name], self.inputs[name])  # Refuses a number that is too large.
        return matrix, outside

    def tokens(self, encoded: Encoded, term: Words) -> tuple[Indexes, Indexes]:
        """The row and the vocabulary index of each token that counts."""
        texts, codes = encoded.tokens[term].counted()
        rows, items = encoded.tokens[term].documents.by_row(texts)
        return rows, codes.take(items)


def find_columns(tables: DerivedTables, names: Sequence[str], partial: bool) -> dict[str, int]:
    """The position among `names` of each of the model's columns. `partial` allows absent ones."""
    return dict(_found(tuple(each.name for each in tables.inputs), tuple(names), partial))


@lru_cache(maxsize=64)
def _found(inputs: Sequence[str], names: Sequence[str], partial: bool) -> dict[str, int]:
    wanted = {name: name_key(name) for name in inputs}
    readers = Counter(wanted.values())
    positions: dict[str, list[int]] = defaultdict(list)
    for position, name in enumerate(names):
        positions[name_key(name)].append(position)
    found = {}
    for name, key in wanted.items():
        matching = positions[key]
        if readers[key] > 1:
            # SQL can hold names that only this rule takes for one, and tells them apart by case.
            matching = [at for at in matching if names[at].lower() == name.lower()]
        if len(matching) > 1:
            both = " and ".join(str(at + 1) for at in matching)
            raise NbsqlError(f"Columns {both} of the rows are each named '{name}'. Rename one.")
        if matching:
            found[name] = matching[0]
    if len(found) < len(wanted) and not partial:
        raise NbsqlError(
            f"The rows have no column {listed([name for name in wanted if name not in found])}."
            f" Their columns are {listed(names)}."
            " Rename it, or use the option partial to treat it as missing."
        )
    return found


class Categories:
    """Finds the codes of a category's cells.

    Most strings are spelt as the model spells them, and are found by one lookup. Any other cell is
    matched by its key, which ignores case and outer spaces.
    """

    def __init__(
        self, index: Keys, case_sensitive: bool, column_format: ColumnFormat | None
    ) -> None:
        self._index, self._rules = index, (case_sensitive, column_format)
        self._code_of_key = dict.fromkeys(["", "?"], _gap_code(index)) | dict(index.matches)

    def codes(self, cells: pa.Array) -> Indexes:
        """Each cell's row in the table, or MISSING or UNSEEN."""
        if apply.is_string(kind := cells.type):
            return self._by_spelling(cells, cells)
        many = len(self._index.values) > _FEW_VALUES
        values = kind.value_type if pa.types.is_dictionary(kind) else kind
        if many and (pa.types.is_integer(values) or apply.is_string(values)):
            codes = self._by_spelling(cells, cells.cast(pa.large_string()))
        else:
            codes = self._by_key(cells)
        if self._index.all_words and apply.is_number(kind) and (codes == UNSEEN).any():
            raise NbsqlError(self._index.numbers_for_words)
        return codes

    def _by_key(self, cells: pa.Array) -> Indexes:
        distinct, which = apply.distinct_cells(cells)
        code = self._code_of_key.get
        return np.array(
            [code(key, UNSEEN) for key in apply.keys(distinct, *self._rules)], int
        ).take(which)

    def _by_spelling(self, cells: pa.Array, texts: pa.Array) -> Indexes:
        find, code_of_spelling = self._spellings
        found = find(texts)
        codes: Indexes = code_of_spelling.take(found)
        if len(others := (found == NOT_FOUND).nonzero()[0]):
            codes[others] = self._by_key(cells.take(to_arrow(others)))
        return codes

    @cached_property
    def _spellings(self) -> tuple[Callable[[pa.Array], Indexes], Indexes]:
        """A function that finds strings among the model's values and NULL, and the code of each."""
        spellings = pa.concat_arrays([strings(self._index.values), pa.nulls(1, pa.large_string())])
        codes = self._by_key(spellings)
        if len(spellings) > _FEW_VALUES:
            index = HashIndex(hash_strings(spellings))
            return lambda texts: index.find(hash_strings(texts)), codes
        index_in, options = pc.get_function("index_in"), pc.SetLookupOptions(spellings)
        return lambda texts: to_numpy(index_in.call([texts], options), NOT_FOUND), codes


def _gap_code(index: Keys | Edges | DatePart) -> int:
    """The code of a missing cell: the table's last row if it counts gaps."""
    return len(index.values) - 1 if index.counts_gaps else MISSING


def bin_codes(index: Edges, x: Floats, kind: pa.DataType) -> Indexes:
    """Each number's bin. A FLOAT counts as the decimal that it prints as."""
    edges = _edges_for_floats(index.edges) if pa.types.is_float32(kind) else index.edges
    if len(edges) <= _FEW_EDGES:
        codes: Indexes = (
            (x >= edges[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8).astype(np.intp)
        )
    else:
        codes = edges.searchsorted(x, "right")
    codes[np.isnan(x)] = _gap_code(index)
    return codes


def _edges_for_floats(edges: Floats) -> Floats:
    """The first FLOAT that prints as each edge or more."""
    with np.errstate(over="ignore"):
        nearest = edges.astype(np.float32)
    below = nearest.astype(str).astype(float) < edges
    return np.where(below, np.nextafter(nearest, np.float32("inf")), nearest).astype(float)


def date_codes(index: DatePart, hours: Floats) -> Indexes:
    """The codes of a part of a date, from the hours since 1970, which began on a Thursday."""
    missing = np.isnan(hours)
    days, hour = np.divmod(np.where(missing, 0, hours).astype(int), 24)
    match index.part:
        case "month":
            numbers = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1
        case "weekday":
            numbers = (days + 3) % 7 + 1
        case "hour":
            numbers = hour
        case _:
            assert_never(index.part)
    codes = np.full(24, UNSEEN)
    codes[list(index.numbers)] = np.arange(len(index.numbers))
    return np.where(missing, _gap_code(index), codes.take(numbers))


def _pair_codes(index: Pair, first: Indexes, second: Indexes) -> Indexes:
    """A pair's codes, which are UNSEEN or MISSING where either axis is."""
    least = np.minimum(first, second)
    return np.where(least < 0, least, first * len(index.second.values) + second)
