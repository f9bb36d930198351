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
from nbsql.database.udfs import compiling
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
    """The posteriors by the UDF, by nb_score, and by compiled SQL where nbsql is not."""
    model.save("m", con=con)
    queries = {
        "by UDF": f"SELECT map_values(nb_predict_proba('m', r)) FROM {table} r",
        "by nb_score": f"SELECT map_values(posteriors) FROM nb_score('m', '{table}')",
    }
    found = {route: np.array(con.sql(query).fetchall())[:, 0] for route, query in queries.items()}
    [(typed,)] = con.sql(f"SELECT nb_compile('m', '{table}')").fetchall()
    with duckdb.connect() as bare:
        rows = con.sql(f"SELECT row_number() OVER () AS at, * FROM {table}").to_arrow_table()
        bare.register(table, rows)
        for route, select in {"compiled": model.compile(table), "compiled for it": typed}.items():
            ordered = f"SELECT COLUMNS('^p_') FROM ({select}) s ORDER BY s.at"
            found[route] = np.array(bare.sql(ordered).fetchall())
    return found


@pytest.mark.parametrize("size", SIZES)
@settings(max_examples=2, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    order=st.permutations(sorted(COLUMNS.keys() - {"height"})),
    gaps=st.sampled_from(["one", "many", "none"]),
    gap=st.sampled_from(["", "?", "N/A"]),
    seed=st.integers(0, 99),
)
def test_every_route_agrees(shared_db, tmp_path_factory, monkeypatch, size, order, gaps, gap, seed):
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
    # Whatever their number, nb_score now runs compiled on typed rows, if no feature is a text.
    monkeypatch.setattr(compiling, "FEWEST_ROWS", 0)
    plain = nbsql.train(data["csv"], "y", exclude=["remark"])
    for route, each in in_sql(con, plain, "typed").items():
        np.testing.assert_allclose(each, posteriors(plain, typed), rtol=0, atol=1e-9, err_msg=route)
    for model, table in [("of_table", "typed"), *itertools.product(["csv"], ["typed", "texts"])]:
        routes = in_sql(con, models[model], table)
        found |= {f"{model} model on {table}, {route}": each for route, each in routes.items()}
    for name, model in models.items():
        assert roles(model) == roles(models["frame"]), name
    for route, each in found.items():
        np.testing.assert_allclose(each, expected, rtol=0, atol=1e-9, err_msg=route)
