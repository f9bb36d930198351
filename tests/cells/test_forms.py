import numpy as np
import pyarrow as pa
import pytest

from nbsql.cells import forms

CELLS = [
    *("12", "1.5", "1,5", "1,200", "2.0", "007", "2024-01-31", "2024-01-31 10:00:00", "31/1/2024"),
    *("1/2/24 9:30", "$1,234.56", "$9,876.00", "(300)", "12%", "300%", "2.5K", "2.5555K", "39 mm"),
    *("1.25e2", "1.25e1", "3+", "4th", "C536379", "true", "NC1", "red", "u17@example.org"),
]


def forms_of(cells):
    array = pa.array(cells, pa.large_string())
    found = forms.classify(array, array, np.arange(len(cells)))
    return {cells[at]: form for form, indexes in found.items() for at in indexes}


@pytest.mark.parametrize("commonest", ["12", "$1,234.56", "31/1/2024", "u17@example.org"])
def test_a_rare_cell_of_a_long_column_has_the_form_that_it_has_alone(commonest):
    alone = {cell: forms_of([cell])[cell] for cell in CELLS}
    assert forms_of([commonest] * 25_001 + CELLS) == alone


@pytest.mark.parametrize(
    ("cell", "is_whole"),
    [("1.25e2", True), ("1.25e1", False), ("300%", True), ("2.5K", True), ("2.5555K", False)],
)
def test_an_amount_is_whole_by_its_value(cell, is_whole):
    assert ("." in forms_of([f"+{cell}"])[f"+{cell}"].whole_under) == is_whole
