"""Dates in a format that pandas names, time zones and durations."""

import datetime as dt

import duckdb
import numpy as np
import pandas as pd
import pytest

import nbsql

MOMENTS = pd.Series(pd.date_range("2023-04-13 08:05", periods=60, freq="31h"))
CLASSES = np.where(MOMENTS.dt.day_of_week < 5, "open", "shut")


def trained(cells, **options):
    return nbsql.train(pd.DataFrame({"at": cells, "y": CLASSES}), "y", **options)


@pytest.mark.parametrize(
    "form",
    ["%d %b, %Y %H:%M:%S", "%d/%b/%y %I:%M %p", "%A, %B %d, %Y %H:%M", "%a %d/%m/%Y %H:%M"],
)
def test_dates_as_business_software_writes_them(con, form):
    written = MOMENTS.dt.strftime(form)
    with pytest.raises(nbsql.NbsqlError, match=r"'at' is ignored \(dates and times are used only"):
        trained(written)
    model = trained(written, dates=["at"])
    pd.testing.assert_frame_equal(model.counts, trained(MOMENTS, dates=["at"]).counts)
    assert model.predict({"at": written[20]}).predicted[0] == CLASSES[20]
    model.save("m", con=con)
    con.register("new", pd.DataFrame({"at": written}))
    assert [row[0] for row in con.sql("SELECT nb_predict('m', new) FROM new").fetchall()] == [
        *CLASSES
    ]


def test_a_date_in_another_format_than_the_stored_one_is_no_gap(con):
    model = trained(MOMENTS.dt.strftime("%A, %B %d, %Y"), dates=["at"])
    assert model.tables.formats["at"].date_format == "%A, %B %d, %Y"
    model.save("m", con=con)
    assert con.sql("SELECT nb_predict('m', {'at': '2024-03-02'})").fetchall() == [("shut",)]
    with pytest.raises(duckdb.Error, match="not a date in training's format"):
        con.sql("SELECT nb_predict('m', {'at': 'Sat, Mar 2, 2024'})").fetchall()
    with pytest.raises(duckdb.Error, match=r"try_strptime\(\"at\", '%A, %B %d, %Y'\)"):
        con.sql("FROM nb_check('m', 'SELECT ''Monday, May 1, 2023'' AS \"at\"')").fetchall()


def test_a_named_format_that_leaves_the_day_and_month_open_is_refused():
    rows = {"at": ["01/02/2023, 08:05", "03/04/2023, 09:00"], "y": ["a", "b"]}
    with pytest.raises(nbsql.NbsqlError, match="is not a date"):
        nbsql.train(rows, "y", dates=["at"])


ZONED = MOMENTS.dt.tz_localize("Asia/Tokyo")


@pytest.mark.parametrize("written", [lambda times: times, lambda times: times.astype(str)])
@pytest.mark.parametrize(("old", "new"), [(ZONED, MOMENTS), (MOMENTS, ZONED)], ids=["lost", "new"])
def test_times_with_a_zone_and_without_are_not_mixed(con, old, new, written):
    model, rows = trained(written(old), dates=["at"]), pd.DataFrame({"at": written(new), "y": "a"})
    for use in model.predict, model.update, model.check:
        with pytest.raises(nbsql.NbsqlError, match="time zone, but the times in training"):
            use(rows)
    model.save("m", con=con)
    with pytest.raises(duckdb.Error, match="time zone, but the times in training"):
        con.sql("SELECT nb_predict('m', rows) FROM rows").fetchall()
    assert len(model.predict({"at": [dt.date(2023, 5, 1)]})) == 1


def test_a_column_in_which_only_some_times_have_a_zone_is_refused():
    with pytest.raises(nbsql.NbsqlError, match="only some times have a zone"):
        trained([*ZONED.astype(str)[:30], *MOMENTS.astype(str)[30:]], dates=["at"])


def test_a_read_table_keeps_its_zone(con, tmp_path):
    pd.DataFrame({"at": ZONED, "y": CLASSES}).to_csv(path := tmp_path / "t.csv", index=False)
    nbsql.read(path, con=con, name="t")
    model = nbsql.train(path, "y", dates=["at"])
    model.save("m", con=con)
    found = con.sql("SELECT nb_predict('m', t) FROM t").fetchall()
    assert [row[0] for row in found] == model.predict(path).predicted.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        pd.to_timedelta([3, 6, 48, 60], unit="h"),
        ["3:00:00", "06:00", "48:00:00", "60:00:00"],
        ["0 days 03:00:00", "6:00:00", "2 days, 0:00:00", "2 days 12:00:00"],
    ],
    ids=["typed", "hours", "days"],
)
def test_a_duration_is_a_number_of_days(con, cells):
    model = nbsql.train({"wait": cells, "y": ["ok", "ok", "late", "late"]}, "y")
    assert model.gaussians.set_index("class")["mean"].to_dict() == {"ok": 0.1875, "late": 2.25}
    for new in (pd.to_timedelta([4, 55], unit="h"), ["4:00:00", "55:00:00"], [0.2, 2.3]):
        assert model.predict({"wait": new}).predicted.tolist() == ["ok", "late"]
    assert model.predict({"wait": "4:00:00"}).predicted[0] == "ok"
    model.save("m", con=con)
    assert con.sql("SELECT nb_predict('m', {wait: INTERVAL 55 HOUR})").fetchall() == [("late",)]


@pytest.mark.parametrize("case", [str.title, str.upper])
def test_a_day_written_without_spaces_is_a_date(case):
    model = trained(MOMENTS.dt.strftime("%d%b%Y").map(case), dates=["at"])
    pd.testing.assert_frame_equal(model.counts, trained(MOMENTS.dt.date, dates=["at"]).counts)
