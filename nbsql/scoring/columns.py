"""Finding a model's columns among a row's, and putting like ones together.

A UDF gets 2,048 rows a call. At that size the cost of a NumPy or Arrow call, and of handing the
GIL between threads after it, outweighs its work. So like columns are worked on end to end.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError, listed
from nbsql.model.derived import DerivedTables

Item = TypeVar("Item")


def find_columns(tables: DerivedTables, names: Sequence[str], partial: bool) -> dict[str, int]:
    """Where each column that the model reads stands among `names`. Only `partial` spares one."""
    return dict(_found(tuple(each.name for each in tables.inputs), tuple(names), partial))


@lru_cache(maxsize=64)
def _found(inputs: Sequence[str], names: Sequence[str], partial: bool) -> dict[str, int]:
    wanted = {name: name_key(name) for name in inputs}
    readers = Counter(wanted.values())
    places: dict[str, list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        places[name_key(name)].append(place)
    found = {}
    for name, key in wanted.items():
        matching = places[key]
        if readers[key] > 1:
            # SQL can hold names that only this rule takes for one, and tells them apart by case.
            matching = [place for place in matching if names[place].lower() == name.lower()]
        if len(matching) > 1:
            at = " and ".join(str(place + 1) for place in matching)
            raise NbsqlError(f"Columns {at} of the rows are each named '{name}'. Rename one.")
        if matching:
            found[name] = matching[0]
    if len(found) < len(wanted) and not partial:
        raise NbsqlError(
            f"The rows have no column {listed([name for name in wanted if name not in found])}."
            f" Their columns are {listed(names)}."
            " Rename it, or use the option partial to treat it as missing."
        )
    return found


def alike(
    items: Iterable[Item],
    likeness: Callable[[Item], Hashable],
    size: Callable[[Item], int] = lambda item: 0,
    area: int = 0,
) -> Iterator[list[Item]]:
    """Groups of like items, each cut before its length times its total `size` passes `area`."""
    groups: dict[Hashable, list[Item]] = defaultdict(list)
    for item in items:
        groups[likeness(item)].append(item)
    for group in groups.values():
        start = total = 0
        for end, item in enumerate(group):
            total += size(item)
            if end > start and (end - start + 1) * total > area:
                yield group[start:end]
                start, total = end, size(item)
        yield group[start:]
