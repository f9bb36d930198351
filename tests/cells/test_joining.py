"""An update reads its rows as training on all the rows would, or refuses."""

import pandas as pd
import pytest

import nbsql


def rows(x, y="ab"):
    return pd.DataFrame({"x": x, "y": (list(y) * len(x))[: len(x)]})


@pytest.mark.parametrize(
    ("first", "more"),
    [
        (rows(["EU", "APAC", "EU"]), rows(["NA", "NA"])),
        (rows(["NA", "EU", "EU"]), rows(["NA", "N/A"])),
        (rows(["Email", "Email"]), rows(["", "Email", ""])),
        (rows(["x", "", "x"]), rows(["", ""])),
        (rows(["u", "v", "u"]), rows(["u", "", "-"], y=["a", "-", "b"])),
        (rows(["12", "20", "31", "7"]), rows(["$12,5", "$30"])),
    ],
    ids=["NA joins codes", "NA stays a code", "ticks appear", "ticks stay", "a dash", "a unit"],
)
def test_an_update_equals_training_on_all_the_rows(first, more):
    updated, whole = (
        nbsql.train(first, "y").update(more),
        nbsql.train(pd.concat([first, more]), "y"),
    )
    assert updated.tables.formats["x"] == whole.tables.formats["x"]
    pd.testing.assert_frame_equal(updated.priors, whole.priors)
    pd.testing.assert_frame_equal(updated.counts, whole.counts)


@pytest.mark.parametrize(
    ("first", "more", "change"),
    [
        (rows(["x", "", "x"]), rows(["o"]), "no longer one tick"),
        (rows(["NA", "EU", "EU"]), rows(["Europe"]), "'NA' marks a gap"),
        (rows(["u", "v"], y=["spam", "-"]), rows(["u"], y=["ham"]), "'-' marks a gap"),
        (rows(["12", "20", "31"]), rows(["007"]), "'007' makes codes"),
        (rows([120.5, 200, 310]), rows(["12%"]), "not percentages"),
    ],
)
def test_cells_that_change_what_the_training_rows_meant_are_refused(first, more, change):
    with pytest.raises(nbsql.NbsqlError, match=f"{change}.*train again"):
        nbsql.train(first, "y").update(more)


def test_a_column_that_was_called_numeric_takes_leading_zeros():
    model = nbsql.train(rows(["12", "20", "31"]), "y", numeric=["x"]).update(rows(["007"]))
    assert model.tables.inputs[0].low == 7


def test_a_dash_is_no_class_in_rows_to_evaluate():
    model = nbsql.train(rows(["u", "v"]), "y")
    assert model.evaluate(rows(["u", "u"], y=["a", "-"])).accuracy == 1
