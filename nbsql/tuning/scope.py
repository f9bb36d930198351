"""What the options settle, and what they leave to tuning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from nbsql.core.options import TrainOptions
from nbsql.core.terms import TextModel
from nbsql.engine.names import name_key
from nbsql.kinds import KINDS
from nbsql.kinds.kind import Kind

_KINDS = {kind.name: kind for kind in KINDS}


@dataclass(frozen=True)
class Scope:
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
    def of(cls, options: TrainOptions, header: list[dict[str, Any]], columns: pa.Schema) -> Self:
        """From the options, the rows of `_nb_tuning_header`, and the types of the columns."""
        found = {row["feature"]: row["value"] for row in header if row["section"] == "feature"}
        settings = {row["value"]: row["detail"] for row in header if row["section"] == "setting"}
        listed = tuple(sorted(row["value"] for row in header if row["section"] == "vocabulary"))
        roles = {name_key(name): role for name, role in options.roles.items()}
        chosen = columns.names if options.features is None else options.features
        offered = {name_key(name) for name in chosen} - roles.keys()

        kinds = {}
        for column in columns:
            key, kind = name_key(column.name), found.get(column.name, "ignored")
            if roles.get(key) == "date" or (key in offered and _is_date(column.type)):
                kind = "date"
            if kind != "ignored":
                kinds[column.name] = _KINDS[kind]

        spelt = {name_key(name): name for name in kinds}
        pairs = options.pairs and tuple(
            (spelt[name_key(a)], spelt[name_key(b)]) for a, b in options.pairs
        )
        has_text = any(kind.read_as == "text" for kind in kinds.values())
        rule = "damped" if has_text and options.text_model is None else settings["text_model"]
        paired = rule == "damped" and options.ngrams is None and not listed
        return cls(
            kinds,
            {row["feature"]: row["detail"] for row in header if row["section"] == "feature"},
            frozenset(name for name in kinds if name_key(name) in roles).union(*pairs or ()),
            {name_key(k): tuple(sorted(set(v))) for k, v in (options.edges or {}).items()},
            pairs,
            options.alpha,
            settings["case_sensitive"] == "true",
            rule,
            2 if paired else int(settings["ngrams"]),
            listed,
            None if listed else float(settings["min_count"]),
        )


def _is_date(kind: pa.DataType) -> bool:
    return bool(pa.types.is_date(kind) or pa.types.is_timestamp(kind) or pa.types.is_time(kind))
