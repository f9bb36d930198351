"""The features that tuning may use: what the options settle, and the sampled rows' cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self, assert_never, cast, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells import apply
from nbsql.engine import private
from nbsql.engine.arrays import Floats, Indexes, strings, to_numpy, whole
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError
from nbsql.model.derived import Input, Settings
from nbsql.model.formats import ColumnFormat
from nbsql.model.kinds import KINDS, Kind
from nbsql.model.terms import DatePart, Part, Smoothing, TextModel
from nbsql.scoring.encoding import date_codes
from nbsql.scoring.text import Documents
from nbsql.training.options import TrainOptions
from nbsql.training.train import ColumnRole
from nbsql.tuning.evidence import Tokens

Holds = Literal["many strings", "few strings"] | None

_KINDS = {kind.name: kind for kind in KINDS}
# A category is read as words too if it has more values than this, of so many words on average.
_MANY_VALUES = 100
_FEWEST_WORDS = 1.5
# More strings than this may be a list of people, and not a set of answers or of months.
_MANY_STRINGS = 12
_LETTERS = 4
# Runs of letters are tried on texts of up to this many words on average.
_SHORT_TEXT = 30
# Tokens times classes, past which a table of word pairs or letters is not tried.
_MOST_TOKEN_COUNTS = 20_000_000


@dataclass(frozen=True)
class Scope:
    """What the options settle, and what they leave to tuning."""

    options: TrainOptions
    settings: Settings
    """The tuned model's, apart from alpha."""
    columns: frozenset[str]
    """Every column of the source. No new term may take one's name."""
    kinds: Mapping[str, Kind]
    """Each column that may be evidence, in the source's order, with its kind so far."""
    roles: Mapping[str, ColumnRole]
    """Each column's role in an untuned model."""
    named: frozenset[str]
    """The columns that an option gave a kind. They keep it, and are never dropped."""
    edges: Mapping[str, tuple[float, ...]]
    """The given edges, by `name_key`."""
    pairs: tuple[tuple[str, str], ...] | None

    @classmethod
    def of(cls, options: TrainOptions, roles: Sequence[ColumnRole], columns: Sequence[str]) -> Self:
        given = {name_key(name) for name in options.roles}
        offered = options.features and {name_key(name) for name in options.features}
        kinds = {}
        for role in roles:
            key = name_key(role.name)
            if role.kind != "ignored":
                kinds[role.name] = _KINDS[role.kind]
            elif key in given or not (offered is None or key in offered):
                continue
            elif role.type.startswith(("DATE", "TIME")):
                kinds[role.name] = _KINDS["date"]
            elif role.note.startswith("mostly distinct") and not role.is_identifier:
                kinds[role.name] = _KINDS["text"]
        spelt = {name_key(role.name): role.name for role in roles}
        pairs = options.pairs and tuple(
            (spelt[name_key(a)], spelt[name_key(b)]) for a, b in options.pairs
        )
        for role in roles:
            is_paired = any(role.name in pair for pair in pairs or ())
            if is_paired and role.kind not in ("categorical", "binned"):
                raise NbsqlError(
                    f"Column '{role.name}' is {role.kind}, so it cannot be in a pair."
                    " Name it in categorical or binned."
                )
        return cls(
            options,
            _settings(options),
            frozenset(columns),
            kinds,
            {role.name: role for role in roles},
            frozenset(name for name in kinds if name_key(name) in given).union(*pairs or ()),
            {name_key(k): tuple(sorted(set(v))) for k, v in (options.edges or {}).items()},
            pairs,
        )

    @property
    def kinds_and_notes(self) -> dict[str, tuple[str, str | None]]:
        """The untuned roles, as the search for groups takes them."""
        return {name: (role.kind, role.note) for name, role in self.roles.items()}

    @property
    def sample_size(self) -> float:
        """About how many rows tuning counts. A text is as much work as many other cells."""
        texts = [name for name, kind in self.kinds.items() if kind.name == "text"]
        cells = sum(250 if self.roles[name].kind == "text" else 50 for name in texts)
        return min(50_000, max(2000, 5e6 / (cells + len(self.kinds) or 1)))


def _settings(options: TrainOptions) -> Settings:
    """The settings that the options give, with tuning's defaults for the others."""
    rule, listed = cast(TextModel, options.text_model or "damped"), options.vocabulary
    if listed:
        spelt = private.evaluate("array_to_string(nb_tokens(cell), ' ')", strings(listed))
        listed = tuple(sorted(set(spelt.to_pylist())))
    return Settings(
        options.target,
        options.weight,
        alpha=float(options.alpha or 0),
        case_sensitive=bool(options.case_sensitive),
        text_model=rule,
        ngrams=int(options.ngrams or (2 if rule == "damped" and not listed else 1)),
        min_count=float(options.min_count or 1),
        vocabulary=listed,
        min_confidence=0,
        smoothing=cast(Smoothing, options.smoothing or "prior"),
        letters=int(_LETTERS if options.letters is None and not listed else options.letters or 0),
    )


@dataclass(frozen=True, eq=False)
class Feature:
    """The cells that one term reads."""

    name: str
    column: str
    kind: str
    cells: Indexes | Floats | Tokens
    """Labels are coded in the order of their keys, with -1 for a missing one."""
    part: str | None = None
    """What it reads of a date or a text, such as `month` or `letters`."""
    holds: Holds = None
    """Set if its table would hold tokens or labels that may be names and addresses."""


def read_features(rows: pa.Table, scope: Scope, classes: int) -> list[Feature]:
    """The features of the drawn rows. Their cells are read as the scorer reads them."""
    features: list[Feature] = []
    for name, kind in scope.kinds.items():
        cells, role = whole(rows[name]), scope.roles[name]
        match kind.read_as:
            case "label":
                keys, codes = read_labels(cells, scope.settings, role.column_format)
                many, holds = len(keys) > _MANY_VALUES, cast(Holds, None)
                if many or (len(keys) > _MANY_STRINGS and not apply.is_number(cells.type)):
                    holds = "many strings" if many else "few strings"
                features.append(Feature(name, name, kind.name, codes, None, holds))
                if many and _are_phrases(keys) and not (name in scope.named or role.is_identifier):
                    features += _token_tables(name, f"{name} (words)", cells, scope, classes)
            case "number":
                numbers = apply.numbers(cells, Input(name, "number", role.column_format))
                features.append(Feature(name, name, kind.name, numbers))
            case "date":
                features += _date_parts(name, cells)
            case "text":
                if role.kind == "text" or _are_phrases(read_labels(cells, scope.settings)[0]):
                    features += _token_tables(name, name, cells, scope, classes)
            case None:
                pass
            case _:
                assert_never(kind.read_as)
    return [each for each in features if each.name == each.column or each.name not in scope.columns]


def read_labels(
    cells: pa.Array, settings: Settings, column_format: ColumnFormat | None = None
) -> tuple[list[str], Indexes]:
    """The keys of the cells' values in order, and each cell's index among them, -1 if missing."""
    distinct, codes = apply.distinct_cells(cells)
    found = apply.keys(distinct, settings.case_sensitive, column_format)
    keys = {key: code for code, key in enumerate(sorted(set(found) - {"", "?"}))}
    return list(keys), np.array([keys.get(key, -1) for key in found], np.intp)[codes]


def _are_phrases(values: Sequence[str]) -> bool:
    """Whether strings are made of words. A piece with a digit is a code, as in `Case 20-1743`."""
    some = strings(values[:: len(values) // 1000 + 1])
    worded = pc.replace_substring_regex(some, r"\S*\d\S*", "")
    unspaced = private.constant("_nb_unspaced")
    words = to_numpy(pc.count_substring_regex(worded, rf"[{unspaced}]|\pL[^\s{unspaced}]*"))
    return len(worded.unique()) > 1 and bool(words.mean() >= _FEWEST_WORDS)


def _date_parts(name: str, cells: pa.Array) -> list[Feature]:
    """The parts that vary, or else the month."""
    hours = apply.hours(cells, Input(name, "date"))
    varying = {}
    for part in get_args(Part):
        # Every month, weekday and hour is a number below 24.
        numbers = date_codes(DatePart(name, (), part, tuple(range(24))), hours)
        seen = np.unique(numbers[numbers >= 0])
        codes = np.where(numbers < 0, -1, seen.searchsorted(numbers))
        varying[Feature(f"{name} ({part})", name, "date", codes, part)] = len(seen) > 1
    return [feature for feature in varying if varying[feature]] or list(varying)[:1]


def _token_tables(
    column: str, name: str, cells: pa.Array, scope: Scope, classes: int
) -> Iterator[Feature]:
    """A column's words under `name`, and its word pairs and letters if they are worth trying."""
    settings, documents = scope.settings, Documents(cells)
    present = ~documents.missing[documents.text_of_row]

    def table(part: str, lengths: tuple[int, ...], letters: int = 0) -> Feature:
        texts, phrases, hashes = documents.cut(lengths, letters)
        if settings.vocabulary:
            vocabulary = strings(w for w in settings.vocabulary if w.count(" ") + 1 in lengths)
            words, which = documents.spell(phrases)
            codes = to_numpy(pc.index_in(words, vocabulary), -1)[which]
            texts, codes = texts[codes >= 0], codes[codes >= 0]
        else:
            vocabulary, codes = np.unique(hashes, return_inverse=True)
        rows, uses = documents.by_row(texts)
        tokens = Tokens(rows, codes[uses], len(vocabulary), present)
        term = name if part == "words" else f"{column} ({part})"
        return Feature(term, column, "text", tokens, part, "many strings")

    apart = settings.text_model == "damped"
    yield table("words", (1,) if apart else (1, 2)[: settings.ngrams])
    others = [table("word pairs", (2,))] if apart and settings.ngrams == 2 else []
    is_short = len(documents.cut((1,))[0]) <= _SHORT_TEXT * len(documents.missing)
    if settings.letters and (is_short or scope.options.letters):
        others.append(table("letters", (1,), settings.letters))
    for other in others:
        assert isinstance(other.cells, Tokens)
        if 0 < other.cells.size * classes <= _MOST_TOKEN_COUNTS:
            yield other
