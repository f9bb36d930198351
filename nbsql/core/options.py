"""The options of nb_train, as Python passes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any, Self

from nbsql.core.derived import DerivedTables
from nbsql.core.stored import StoredModel
from nbsql.core.terms import Lookup
from nbsql.engine.quoting import call
from nbsql.errors import NbsqlError, listed

Names = tuple[str, ...] | None
_ROLE_OPTIONS = ("categorical", "numeric", "text", "binned")


@dataclass(frozen=True)
class TrainOptions:
    """None leaves an option to nb_train's default."""

    target: str
    features: Names = None
    exclude: Names = None
    categorical: Names = None
    numeric: Names = None
    text: Names = None
    binned: Names = None
    edges: Mapping[str, Sequence[float]] | None = None
    weight: str | None = None
    alpha: float | None = None
    case_sensitive: bool | None = None
    text_model: str | None = None
    ngrams: int | None = None
    vocabulary: Names = None
    min_count: float | None = None

    @classmethod
    def of(cls, target: str, given: Mapping[str, Any]) -> Self:
        """From keyword arguments. A list of names may be one name, or any collection."""
        known = [field.name for field in fields(cls)][1:]
        if unknown := sorted(set(given) - set(known)):
            near = get_close_matches(unknown[0], known, 1)
            hint = f"Did you mean {near[0]}?" if near else f"The options are {listed(known)}."
            raise NbsqlError(f"There is no option {listed(unknown)}. {hint}")
        options = {name: value for name, value in given.items() if value is not None}
        for name in options.keys() & {"features", "exclude", "vocabulary", *_ROLE_OPTIONS}:
            value = options[name]
            options[name] = (value,) if isinstance(value, str) else tuple(map(str, value))
        if "edges" in options:
            options["edges"] = {k: list(map(float, v)) for k, v in options["edges"].items()}
        return cls(str(target), **options)

    @classmethod
    def like(cls, stored: StoredModel, tables: DerivedTables) -> Self:
        """The options that train new rows with a model's roles, settings and bin edges."""
        # The stored kinds, since a feature that reads as ignored today may gain values.
        features = stored.section("feature").to_pylist()
        named = {
            kind: tuple(row["feature"] for row in features if row["value"] == kind)
            for kind in _ROLE_OPTIONS
        }
        edges = {
            term.name: term.edges.tolist()
            for term in tables.terms
            if isinstance(term, Lookup) and term.edges is not None
        }
        settings = {k: v for k, v in vars(tables.settings).items() if k != "min_confidence"}
        fixed = {name: edges.get(name, []) for name in named["binned"]}
        return cls.of(
            settings.pop("target"), {**named, **settings, "features": (), "edges": fixed or None}
        )

    @property
    def roles(self) -> dict[str, str]:
        """The role of each column that the options name."""
        roles = dict.fromkeys(self.exclude or (), "ignored")
        for role in _ROLE_OPTIONS:
            roles |= dict.fromkeys(getattr(self, role) or (), role)
        roles |= dict.fromkeys(self.edges or (), "binned")
        if self.weight is not None:
            roles[self.weight] = "weight"
        return roles | {self.target: "target"}

    def query(self, source: str) -> str:
        """The query that trains on the table `source`."""
        options = dict(vars(self))
        return f"FROM {call('nb_train', source, options.pop('target'), **options)}"
