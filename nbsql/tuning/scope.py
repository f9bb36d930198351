"""What the options settle, and what they leave to tuning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import duckdb

from nbsql.engine.names import name_key
from nbsql.model.kinds import KINDS, Kind
from nbsql.model.stored import StoredModel
from nbsql.model.terms import TextModel
from nbsql.training.options import TrainOptions

_KINDS = {kind.name: kind for kind in KINDS}


@dataclass(frozen=True)
class Scope:
    columns: frozenset[str]
    """Every column of the source. No new term may take one's name."""
    kinds: Mapping[str, Kind]
    """Each column that may be evidence, in the source's order, with its kind so far."""
    notes: Mapping[str, str]
    """The untuned model's reason for each of its features' kinds."""
    named: frozenset[str]
    """The columns that an option gave a kind. They keep it, and are never dropped."""
    edges: Mapping[str, tuple[float, ...]]
    """The given edges, by `name_key`."""
    pairs: tuple[tuple[str, str], ...] | None
    alpha: float | None
    case_sensitive: bool
    text_model: TextModel
    ngrams: int
    vocabulary: tuple[str, ...]
    min_count: float | None
    """None where a vocabulary is listed."""

    @classmethod
    def of(cls, options: TrainOptions, untuned: StoredModel, rows: duckdb.DuckDBPyRelation) -> Self:
        features = untuned.section("feature").to_pylist()
        found = {row["feature"]: row["value"] for row in features}
        settings = {row["value"]: row["detail"] for row in untuned.section("setting").to_pylist()}
        listed = tuple(sorted(untuned.section("vocabulary")["value"].to_pylist()))
        roles = {name_key(name): role for name, role in options.roles.items()}
        chosen = rows.columns if options.features is None else options.features
        offered = {name_key(name) for name in chosen} - roles.keys()

        kinds = {}
        for name, column_type in zip(rows.columns, rows.types, strict=True):
            key, is_date = name_key(name), column_type.id.startswith(("date", "time"))
            if roles.get(key) == "date" or (key in offered and is_date):
                kinds[name] = _KINDS["date"]
            elif found.get(name, "ignored") != "ignored":
                kinds[name] = _KINDS[found[name]]

        spelt = {name_key(name): name for name in kinds}
        pairs = options.pairs and tuple(
            (spelt[name_key(a)], spelt[name_key(b)]) for a, b in options.pairs
        )
        if options.text_model is None and any(kind.read_as == "text" for kind in kinds.values()):
            settings["text_model"] = "damped"
        if options.ngrams is None and settings["text_model"] == "damped" and not listed:
            settings["ngrams"] = 2
        return cls(
            frozenset(rows.columns),
            kinds,
            {row["feature"]: row["detail"] for row in features},
            frozenset(name for name in kinds if name_key(name) in roles).union(*pairs or ()),
            {name_key(k): tuple(sorted(set(v))) for k, v in (options.edges or {}).items()},
            pairs,
            options.alpha,
            settings["case_sensitive"] == "true",
            settings["text_model"],
            int(settings["ngrams"]),
            listed,
            None if listed else float(settings["min_count"]),
        )

    @property
    def sample_size(self) -> float:
        """About how many rows tuning counts. A text is as much work as 250 other cells."""
        cells = sum(250 if kind.read_as == "text" else 1 for kind in self.kinds.values())
        return min(50_000, max(2000, 5e6 / (cells or 1)))
