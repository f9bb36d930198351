"""Made-up data for the benchmarks, generated in DuckDB from hashes of the row number."""

import zlib
from dataclasses import dataclass

COLOURS = ["red", "green", "blue", "amber", "violet", "black"]
COLOURS += ["white", "silver", "orange", "yellow", "brown", "pink"]


def uniform(salt: str, of: str = "i") -> str:
    """SQL for a repeatable number above 0 and below 1, per value of `of`."""
    mixed = f"hash(hash({of} + {zlib.crc32(salt.encode()) << 28}) >> 1)"
    return f"(({mixed} % 1000000000 + 0.5e0) / 1e9)"


@dataclass(frozen=True)
class Table:
    """Categories c0.., numbers x0.., and a class y that they all depend on."""

    name: str
    rows: int = 1_000_000
    categories: int = 10
    numbers: int = 10
    classes: int = 3
    values: int | None = None
    """Values per category, drawn with a long tail. None gives 3 to 12 colour names."""

    def _category(self, j: int) -> str:
        drawn, by_class = uniform(f"c{j}"), f"{uniform(f'k{j}')} < 0.2"
        if self.values:
            return f"'item ' || (floor(pow({self.values}, {drawn}))::BIGINT + if({by_class}, k, 0))"
        size = 3 + j % 10
        return f"{COLOURS}[1 + if({by_class}, k + {j}, floor({drawn} * {size})::BIGINT) % {size}]"

    def _number(self, j: int) -> str:
        shift = f"0.2 * ((k + {j}) % {self.classes}) / {self.classes}"
        return f"{uniform(f'a{j}')} + {uniform(f'b{j}')} + {shift}"

    @property
    def query(self) -> str:
        columns = [f"{self._category(j)} AS c{j}" for j in range(self.categories)]
        columns += [f"{self._number(j)} AS x{j}" for j in range(self.numbers)]
        classed = f"SELECT i, floor({uniform('y')} * {self.classes})::BIGINT AS k"
        rows = f"{classed} FROM range({self.rows}) r(i)"
        return f"SELECT {', '.join(columns)}, 'class ' || k AS y FROM ({rows})"


@dataclass(frozen=True)
class Messages:
    """A body of 6 to 24 made-up words, with capitals and punctuation, and a class y.

    Word ranks follow a power law with no last rank, so the vocabulary grows as real text's does:
    about 7,000 words in 5,000 messages and 170,000 in 500,000. Frequent words are short.
    """

    name: str
    rows: int

    @property
    def query(self) -> str:
        drawn, by_class, marked = (uniform(salt, "i * 32 + j") for salt in "wkm")
        rank = f"least(8 * pow({drawn}, -1 / 0.45) + 13 + if({by_class} < 0.3, 9 * k, 0), 1e15)"
        word = f"lower(translate(to_base({rank}::BIGINT, 20), '0123456789', 'klmnoprstu')) || 'e'"
        mark = f"substr(',.!?', 1 + floor({marked} * 16)::INT, 1)"
        words = f"[{word} || {mark} FOR j IN range(6 + floor({uniform('n')} * 19)::INT)]"
        classed = f"SELECT i, ({uniform('y')} < 0.25)::INT AS k FROM range({self.rows}) r(i)"
        return (
            "SELECT upper(body[1]) || body[2:] AS body, if(k = 1, 'spam', 'ham') AS y"
            f" FROM (SELECT k, array_to_string({words}, ' ') AS body FROM ({classed}))"
        )


Shape = Table | Messages
