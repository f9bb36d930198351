import numpy as np
import pyarrow as pa

from nbsql.training.digests import digests, shuffled


def test_cells_count_by_value_and_not_by_type():
    words = pa.array(["a", None, "b"])
    plain = digests([pa.array([1, 0, None]), words])
    assert len(set(plain)) == 3
    for numbers in (pa.array([1.0, -0.0, np.nan]), pa.array([True, False, None])):
        for labels in (words.dictionary_encode(), pa.chunked_array([words[:1], words[1:]])):
            assert (digests([pa.chunked_array([numbers]), labels]) == plain).all()


def test_rows_that_differ_have_different_digests():
    grid = np.indices((30, 30, 30)).reshape(3, -1)
    assert len(set(digests(grid))) == 27_000


def test_the_shuffle_is_the_same_however_the_rows_arrive():
    rows = np.arange(100.0)
    first, second = (each[shuffled(digests([each]), 0)] for each in (rows, rows[::-1]))
    assert (first == second).all()
    assert (first != rows[shuffled(digests([rows]), 1)]).any()
