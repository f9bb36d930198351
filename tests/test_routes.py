"""The same rows give the same model and posteriors, whatever their file, size or route."""

import itertools
import warnings
from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nbsql
from nbsql.engine.quoting import literal

# On both sides of each number of rows at which reading, a role or scoring changes its method.
SIZES = [19, 20, 511, 513, 1023, 1024, 2049, 10_001, 16_385, 20_001]
MOST_SHEET_ROWS = 2049
COLUMNS = {}


@dataclass
class Drawn:
    """A column as a database holds it, and as a person writes it."""

    typed: pd.Series
    spell: object = str

    def written(self, gap):
        return self.typed.astype(object).map(lambda x: gap if pd.isna(x) else self.spell(x))


def column(make):
    COLUMNS[make.__name__] = make
    return make


def leaning(random, y, values):
    return pd.Series(np.take(values, (y + random.integers(0, 3, len(y))) % len(values)))


@column
def colour(random, y):
    return Drawn(leaning(random, y, ["red", " Red", "grün", 'a "b", c', "it's"]))


@column
def flag(random, y):
    return Drawn(pd.Series(random.random(len(y)) < 0.3 + 0.2 * y, dtype="boolean"))


@column
def zero_one(random, y):
    return Drawn(pd.Series(random.random(len(y)) < 0.3 + 0.2 * y).astype("Int64"))


@column
def grade(random, y):
    return Drawn(leaning(random, y, ["007", "7", "070", "12"]))


@column
def visits(random, y):
    return Drawn(pd.Series(random.integers(2, 5000, len(y)) + 900 * y, dtype="Int64"))


@column
def height(random, y):
    return Drawn(pd.Series(random.normal(y).round(2)))


@column
def price(random, y):
    return Drawn(pd.Series(random.normal(2000 + 300 * y, 400).round(2)), "${:,.2f}".format)


@column
def rate(random, y):
    return Drawn(pd.Series(random.integers(2, 30, len(y)) + 5 * y) / 100, "{:.0%}".format)


@column
def length(random, y):
    return Drawn(pd.Series(random.normal(40 + 3 * y, 4).round(1)), "{} mm".format)


@column
def remark(random, y):
    words = np.add("w", (random.integers(0, 60, (len(y), 6)) + 9 * y[:, None]).astype(str))
    return Drawn(pd.Series([f"{' '.join(each).capitalize()}!" for each in words]))


@column
def customer_id(random, y):
    return Drawn(pd.Series(3 * random.permutation(len(y)) + 100, dtype="Int64"))


@column
def joined(random, y):
    days = pd.to_datetime(random.integers(18_000, 19_000, len(y)), unit="D")
    return Drawn(pd.Series(days), "{:%Y-%m-%d}".format)


def draw_table(names, size, gaps, gap, seed):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(size) % 3)
    columns = {name: COLUMNS[name](random, y) for name in ["height", *names]}
    for name in {*names} - {"customer_id"}:
        places = random.choice(size, {"none": 0, "one": 1, "many": size // 8}[gaps], replace=False)
        columns[name].typed = columns[name].typed.mask(np.isin(np.arange(size), places))
    labels = np.take(["low", "mid", "top"], y)
    typed = pd.DataFrame({name: each.typed for name, each in columns.items()}).assign(y=labels)
    written = pd.DataFrame({name: each.written(gap) for name, each in columns.items()})
    return typed, written.assign(y=labels)


def sources(folder, typed, written):
    written.to_csv(folder / "rows.csv", index=False)
    typed.to_parquet(folder / "rows.parquet")
    found = {"frame": typed, "texts": written}
    found |= {suffix: folder / f"rows.{suffix}" for suffix in ("csv", "parquet")}
    if len(typed) <= MOST_SHEET_ROWS:
        typed.to_excel(folder / "rows.xlsx", index=False)
        found["xlsx"] = folder / "rows.xlsx"
    return found


def roles(model):
    return [(role.feature, role.kind, role.n, role.missing) for role in model.tables.roles]


def in_sql(con, model, table):
    """The posteriors by the UDF, and by compiled SQL where nbsql is not."""
    model.save("m", con=con)
    by_udf = con.sql(f"SELECT map_values(nb_predict_proba('m', r)) FROM {table} r").fetchall()
    with duckdb.connect() as bare:
        bare.register("r", con.sql(f"SELECT row_number() OVER () AS at, * FROM {table}").df())
        compiled = f"SELECT COLUMNS('^p_') FROM ({model.compile('r')}) s ORDER BY s.at"
        return np.array(by_udf)[:, 0], np.array(bare.sql(compiled).fetchall())


@pytest.mark.parametrize("size", SIZES)
@settings(max_examples=2, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    order=st.permutations(sorted(COLUMNS.keys() - {"height"})),
    gaps=st.sampled_from(["one", "many", "none"]),
    gap=st.sampled_from(["", "?", "N/A"]),
    seed=st.integers(0, 99),
)
def test_every_route_agrees(shared_db, tmp_path_factory, size, order, gaps, gap, seed):
    warnings.simplefilter("error", nbsql.UnseenValueWarning)
    typed, written = draw_table(order, size, gaps, gap, seed + size)
    data, con = sources(tmp_path_factory.mktemp("routes"), typed, written), shared_db.con
    con.register("texts", written)
    shared_db.table("typed", f"FROM {literal(str(data['parquet']))}")
    shared_db.train("'typed', 'y'", "of_table")
    shared_db.table("of_cte", "WITH rows AS (FROM typed) FROM nb_train('rows', 'y')")
    models = {name: nbsql.train(rows, "y") for name, rows in data.items()}
    models |= {name: nbsql.load(name, con=con) for name in ("of_table", "of_cte")}

    def posteriors(model, rows):
        return model.predict(rows)[["p_low", "p_mid", "p_top"]].to_numpy(float)

    expected = posteriors(models["frame"], typed)
    found = {f"{name} model": posteriors(model, typed) for name, model in models.items()}
    found |= {f"{name} rows": posteriors(models["csv"], rows) for name, rows in data.items()}
    for model, table in [("of_table", "typed"), *itertools.product(["csv"], ["typed", "texts"])]:
        routes = (f"{model} model on {table}, {route}" for route in ("by UDF", "compiled"))
        found |= zip(routes, in_sql(con, models[model], table), strict=True)
    for name, model in models.items():
        assert roles(model) == roles(models["frame"]), name
    for route, each in found.items():
        np.testing.assert_allclose(each, expected, rtol=0, atol=1e-9, err_msg=route)
