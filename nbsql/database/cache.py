"""Parsed models, kept between the batches of a query and between queries."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from nbsql.scoring.scorer import Scorer

RECENT_MODELS = 8


@dataclass
class _Query:
    text: str
    models: dict[str, Scorer] = field(default_factory=dict)


class ModelCache:
    """Scorers by a digest of their model's rows, so a replaced model is never served.

    A scorer lives while it is among the most recent, or belongs to a connection's latest query. A
    connection runs one query at a time, so no handle is lost while in use.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._alive: WeakValueDictionary[int, Scorer] = WeakValueDictionary()
        self._recent: OrderedDict[int, Scorer] = OrderedDict()
        self._queries: dict[int, _Query] = {}

    def __getitem__(self, handle: int) -> Scorer:
        return self._alive[handle]

    def __len__(self) -> int:
        return len(self._alive)

    def hold(
        self, handle: int, parse: Callable[[], Scorer], connection: int, query: str, name: str
    ) -> None:
        """Keep the model `name` under `handle` until `connection` moves on from `query`."""
        with self._lock:
            scorer = self._alive.get(handle) or parse()
            self._alive[handle] = self._recent[handle] = scorer
            self._recent.move_to_end(handle)
            if len(self._recent) > RECENT_MODELS:
                self._recent.popitem(last=False)
            latest = self._queries.get(connection)
            if latest is None or latest.text != query:
                latest = self._queries[connection] = _Query(query)
            latest.models[name] = scorer

    def release(self, connection: int) -> None:
        """Let go of a closed connection's models."""
        self._queries.pop(connection, None)
