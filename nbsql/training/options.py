"""The options of nb_train, as Python passes them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Self

from nbsql.errors import NbsqlError, listed

# The command line reads this file to print its help.
if TYPE_CHECKING:
    from nbsql.model.derived import DerivedTables
    from nbsql.model.stored import StoredModel

Names = tuple[str, ...] | None
_OF_ADJUST = ("priors", "costs", "threshold", "positive", "min_confidence", "powers")


def _for(kind: str, help: str) -> dict[str, str]:
    """Marks an option that names the columns of a kind of feature."""
    return {"kind": kind, "help": help}


@dataclass(frozen=True)
class TrainOptions:
    """None leaves an option to nb_train's default."""

    target: str
    features: Names = None
    exclude: Names = None
    categorical: Names = field(
        default=None, metadata=_for("categorical", "Count these columns' values.")
    )
    numeric: Names = field(
        default=None, metadata=_for("numeric", "Fit normal curves to these columns.")
    )
    poisson: Names = field(default=None, metadata=_for("poisson", "Fit rates to these counts."))
    text: Names = field(default=None, metadata=_for("text", "Count these columns' words."))
    binned: Names = field(
        default=None, metadata=_for("binned", "Cut these columns' numbers into bins.")
    )
    dates: Names = field(
        default=None, metadata=_for("date", "Count these columns' months, weekdays and hours.")
    )
    edges: Mapping[str, Sequence[float]] | None = None
    pairs: tuple[tuple[str, str], ...] | None = None
    weight: str | None = None
    alpha: float | None = None
    case_sensitive: bool | None = None
    text_model: str | None = None
    ngrams: int | None = None
    vocabulary: Names = None
    min_count: float | None = None
    smoothing: str | None = None
    letters: int | None = None
    group_by: str | None = None
    """The column whose rows stay together in tuning and cross-validation. '' is no grouping."""
    terms: Names = None
    """Not for users: exactly which date parts and extra tables of tokens to count, by name."""
    formats_applied: bool | None = None
    """Not for users: `nbsql.cells` has read the cells, so training takes them as they are."""

    @classmethod
    def of(cls, target: object, given: Mapping[str, Any]) -> Self:
        """From keyword arguments. A list of names may be one name, or any collection."""
        known = [each.name for each in fields(cls)][1:-2]
        if late := [name for name in given if name in _OF_ADJUST]:
            raise NbsqlError(
                f"{late[0]} is a setting of a trained model: train(...).adjust({late[0]}=...)."
            )
        if unknown := sorted(set(given) - set(known)):
            near = get_close_matches(unknown[0], known, 1)
            hint = f"Did you mean {near[0]}?" if near else f"The options are {listed(known)}."
            raise NbsqlError(f"There is no option {listed(unknown)}. {hint}")
        options = {name: value for name, value in given.items() if value is not None}
        for name in options.keys() & {"features", "exclude", "vocabulary", *KIND_OPTIONS}:
            options[name] = _name_list(options[name])
        for name in options.keys() & {"weight", "group_by"}:
            options[name] = _column(options[name], name)
        if "pairs" in options:
            options["pairs"] = _pairs(options["pairs"])
        if "edges" in options:
            options["edges"] = _edges(options["edges"])
        return cls(_column(target, "target"), **options)

    @classmethod
    def like(cls, stored: StoredModel, tables: DerivedTables) -> Self:
        """The options that count new rows for a model's own terms, with its settings and edges."""
        # The stored kinds, since a feature that reads as ignored today may gain values.
        features = _in_order(stored, "feature")
        kinds = {row["feature"]: row["value"] for row in features if row["value"] != "ignored"}
        reads: dict[str, list[str]] = {}
        for row in _in_order(stored, "reads"):
            reads.setdefault(row["feature"], []).append(row["value"])
        columns = {reads.get(term, [term])[0]: k for term, k in kinds.items() if k != "pair"}
        # A category stays one, though its tables of tokens are of the kind 'text'.
        columns = {name: kinds.get(name, kind) for name, kind in columns.items()}
        pairs = {term: reads[term] for term, kind in kinds.items() if kind == "pair"}
        edges: dict[str, list[float]] = {
            name: [] for name, kind in columns.items() if kind == "binned"
        }
        edges |= {f"{pair}: {name}": [] for pair in pairs for name in pairs[pair] if name in edges}
        for row in _in_order(stored, "edge"):
            term = row["feature"]
            key = f"{term}: {pairs[term][row['position'] - 1]}" if term in pairs else term
            edges.get(key, []).append(row["n"])
        settings = {k: v for k, v in vars(tables.settings).items() if k != "min_confidence"}
        named: dict[str, Any] = {
            option: tuple(name for name in columns if columns[name] == about["kind"])
            for option, about in KIND_OPTIONS.items()
        }
        return cls(
            features=(),
            edges=edges or None,
            pairs=tuple((first, second) for first, second in pairs.values()),
            terms=tuple(term for term in reads if term in kinds and term not in pairs),
            **named,
            **settings,
        )

    @property
    def roles(self) -> dict[str, str]:
        """The role of each column that the options name."""
        roles = dict.fromkeys(self.exclude or (), "ignored")
        for option, about in KIND_OPTIONS.items():
            roles |= dict.fromkeys(getattr(self, option) or (), about["kind"])
        in_pairs = {f"{a} × {b}: {name}" for a, b in self.pairs or () for name in (a, b)}
        roles |= {name: "binned" for name in self.edges or () if name not in in_pairs}
        if self.weight is not None:
            roles[self.weight] = "weight"
        return roles | {self.target: "target"}

    @property
    def used(self) -> Names:
        """The columns that may be features without a named role. None stands for all of them."""
        paired = (name for pair in self.pairs or () for name in pair)
        return None if self.features is None else (*self.features, *paired)

    def to_json(self) -> str:
        """The options as `sql/train` takes them."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        return json.dumps(given, ensure_ascii=False, default=str)


KIND_OPTIONS = {each.name: each.metadata for each in fields(TrainOptions) if each.metadata}
"""The `kind` and the `help` of each option that names the columns of a kind."""


def _in_order(stored: StoredModel, section: str) -> list[dict[str, Any]]:
    return sorted(stored.section(section).to_pylist(), key=lambda row: row["position"] or 0)


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _name_list(names: Any) -> tuple[str, ...]:
    return tuple(map(str, names)) if _is_collection(names) else (str(names),)


def _column(name: object, option: str) -> str:
    if _is_collection(name):
        raise NbsqlError(
            f"{option} is the name of a column, not its values. Add them to the table first, as"
            f" in nbsql.train(table.assign({option}=values), {option}='{option}', ...)."
        )
    return str(name)


def _pairs(given: Any) -> tuple[tuple[str, ...], ...]:
    pairs = tuple(map(_name_list, given if _is_collection(given) else [given]))
    if any(len(pair) != 2 for pair in pairs):
        raise NbsqlError("pairs must be pairs of columns, as in pairs=[('outlook', 'windy')].")
    return pairs


def _edges(given: Any) -> dict[str, list[float]]:
    try:
        return {str(name): list(map(float, edges)) for name, edges in given.items()}
    except (AttributeError, TypeError, ValueError):
        raise NbsqlError(
            "edges must be numbers for each column, as in edges={'age': [18, 65]}."
        ) from None
