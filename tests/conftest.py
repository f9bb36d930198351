from pathlib import Path

import duckdb
import pandas as pd
import pytest
from hypothesis import settings

import nbsql
from nbsql.lectures import LECTURES

pytest_plugins = ["made_up", "office"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("seeded")

# Rows that give the figures of the lectures' two problems that have none.
MADE_UP = {
    "reptiles": {
        "length": [3, 5, 7, 2, 4, 6],
        "species": pd.Categorical.from_codes([0, 0, 0, 1, 1, 1], ["crocodile", "alligator"]),
    },
    "patients": {
        "stiff_neck": [True, False, True, False],
        "diagnosis": pd.Categorical.from_codes([0, 0, 1, 1], ["meningitis", "other"]),
    },
}


@pytest.fixture
def con():
    with nbsql.connect() as connection:
        yield connection


class Database:
    """A connection with short ways to ask. A lecture's rows are a table named after its file."""

    def __init__(self, con):
        self.con = con
        for lecture in LECTURES.values():
            con.register(lecture.file.removesuffix(".csv"), lecture.rows())
        for name, columns in MADE_UP.items():
            con.register(name, pd.DataFrame(columns))

    def table(self, name, query):
        self.con.execute(f'CREATE OR REPLACE TABLE "{name}" AS {query}').complete()

    def values(self, name, columns, rows):
        self.table(name, f"FROM (VALUES {rows}) v({columns})")

    def train(self, arguments, name="m"):
        self.table(name, f"FROM nb_train({arguments})")

    def rows(self, query):
        return self.con.execute(query).fetchall()

    def one(self, expression):
        [(value,)] = self.rows(f"SELECT {expression}")
        return value

    def refusal(self, query):
        """The message that a query fails with, without DuckDB's echo of the query."""
        with pytest.raises(duckdb.Error) as caught:
            self.rows(query)
        return str(caught.value).split("\nLINE ")[0]


@pytest.fixture
def db(con):
    return Database(con)


@pytest.fixture(scope="module")
def shared_db():
    """One database for all the examples of a module's property tests."""
    with nbsql.connect() as connection:
        yield Database(connection)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
