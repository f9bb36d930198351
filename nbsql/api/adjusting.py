"""Python's forms of nb_adjust's settings."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from nbsql.database.connection import workspace
from nbsql.engine.quoting import Struct, call
from nbsql.errors import NbsqlError
from nbsql.model.stored import StoredModel

Costs = Mapping[tuple[Any, Any], float] | Iterable[Mapping[str, object]]
"""By `(actual, predicted)`, or as entries with the keys actual, predicted and cost."""


def adjust(stored: StoredModel, *, costs: Costs | None, **settings: Any) -> StoredModel:
    """The model with these settings. None keeps one."""
    arguments = {name: as_setting(value) for name, value in settings.items()}
    with workspace() as con, stored.view(con) as model:
        entries = None if costs is None else _entries(costs)
        adjusted = call("nb_adjust", model, costs=entries, **arguments)
        return StoredModel.from_query(con, f"FROM {adjusted}")


def as_setting(value: Any) -> object:
    """A dict or a Series goes as text, since its keys may be of any type."""
    if hasattr(value, "items"):
        return {_label(name): str(number) for name, number in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _label(value: object) -> str:
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def _entries(costs: Any) -> list[Struct]:
    try:
        if isinstance(costs, Mapping):
            fields = ("actual", "predicted", "cost")
            pairs = (
                (*pair, cost) if isinstance(pair, tuple) else () for pair, cost in costs.items()
            )
            costs = [dict(zip(fields, each, strict=True)) for each in pairs]
        return [Struct({name: _label(value) for name, value in each.items()}) for each in costs]
    except (AttributeError, TypeError, ValueError):
        raise NbsqlError(
            "costs takes a cost for each (actual, predicted) pair, as in {('Yes', 'No'): 5}."
        ) from None
