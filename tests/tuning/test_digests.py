import numpy as np
import pyarrow as pa

from nbsql.training.digests import digests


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


def test_hashes_are_spread_evenly():
    for cells in (np.arange(8000), pa.array([f"order {at}" for at in range(8000)])):
        for shift in (0, 61):
            eighths = (digests([cells]) >> np.uint64(shift)) % np.uint64(8)
            assert np.ptp(np.bincount(eighths.astype(int), minlength=8)) < 200
