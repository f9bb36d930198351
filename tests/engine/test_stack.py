import pyarrow as pa
import pytest

from nbsql.engine import private
from nbsql.engine.stack import Stack


@pytest.mark.parametrize("layers", [[[3, 1]], [[3, 1], [], [5, 5, 2]]])
def test_each_layer_is_answered_as_if_it_were_alone(layers):
    with private.cursor() as con:
        stack = Stack(con, [pa.table({"x": pa.array(each, pa.int64())}) for each in layers])
        stack.store("shares", "SELECT x, x / sum(x) OVER () AS share FROM query_table('given')")
        for at, own in enumerate(layers):
            assert stack.rows("SELECT count(*), max(x) FROM shares", at) == [
                (len(own), max(own, default=None))
            ]
            shares = stack.arrays("SELECT share FROM shares", at)["share"]
            assert sorted(shares) == sorted(x / sum(own) for x in own)
