"""Training on a Spark DataFrame: Spark counts; `sql/` decides the roles and builds the model."""

from collections import Counter
from collections.abc import Mapping, Sequence

import duckdb
import pyarrow as pa
from pyspark.sql import DataFrame

from nbsql.core.options import TrainOptions
from nbsql.core.stored import StoredModel
from nbsql.database.connection import workspace
from nbsql.engine.quoting import call, identifier, literal
from nbsql.errors import NbsqlError, listed
from nbsql.spark import aggregates
from nbsql.spark.aggregates import Column

Connection = duckdb.DuckDBPyConnection
Edges = dict[str, Sequence[float]]

# Far more than the 1,000 classes that nb_train allows, since spellings may merge.
_MOST_SPELLINGS = 20_000
_SAME_TYPES = ("boolean", "byte", "short", "integer", "long", "float", "double", "decimal", "date")
_OTHER_TYPES = {
    **dict.fromkeys(("string", "varchar", "char"), "VARCHAR"),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), "TIMESTAMP"),
    **dict.fromkeys(("daytimeinterval", "yearmonthinterval"), "INTERVAL"),
    "void": "VARCHAR",
    "time": "TIME",
}
_UNREADABLE = ("BLOB", "INTERVAL")

_ASSEMBLY = """
WITH
scan AS (
  SELECT NULL AS name, class::{class_type} AS class, NULL AS value, n, rows, NULL::STRUCT(
    name VARCHAR, rows BIGINT, total DOUBLE, variance DOUBLE, low DOUBLE, high DOUBLE)[] AS moments
  FROM classes
  UNION ALL
  SELECT feature, class::{class_type}, {value}, n, rows, NULL
  FROM counts JOIN columns ON name = feature
  UNION ALL
  -- No edge falls inside a cell of the grid, so its lowest value stands for them all.
  SELECT feature, class::{class_type}, low::VARCHAR, n, 1, NULL FROM grid),
settled AS (SELECT c.position, name, type, kind AS role FROM columns c JOIN kinds USING (name)),
listed AS (SELECT value FROM rehearsal WHERE section = 'vocabulary'),
body AS (
  FROM {statistics} WHERE section <> 'feature'
  UNION ALL BY NAME
  SELECT 'feature' AS section, name AS feature, kind AS value, position, note AS detail FROM kinds
  UNION ALL BY NAME
  SELECT section, value, detail FROM rehearsal WHERE section = 'setting'
  UNION ALL BY NAME
  SELECT 'moments' AS section, * REPLACE (class::{class_type} AS class) FROM moments
  UNION ALL BY NAME
  SELECT if(value IS NULL, 'documents', 'word') AS section, * REPLACE (class::{class_type} AS class)
  FROM words WHERE value IS NULL OR {any_word} OR value IN (FROM listed)),
faults AS (SELECT NULL::VARCHAR AS fault)
FROM _nb_seal('body', 'faults')"""


def train_in_spark(frame: DataFrame, options: TrainOptions) -> StoredModel:
    """The model that nb_train makes of the same rows."""
    with workspace() as con:
        columns = _columns(con, frame, options)
        # Every pass must see the same rows, even those of a sample.
        rows = aggregates.training_rows(frame, columns).persist()
        try:
            _count_classes(con, rows, columns, options)
            _count_features(con, rows, _decide_roles(con, rows, columns), options)
        finally:
            rows.unpersist()
        return _assemble(con, columns, options)


def _types(frame: DataFrame) -> dict[str, str]:
    """Each column's DuckDB type. Nested ones pass for BLOB, which nb_train ignores alike."""
    uses = Counter(name.lower() for name in frame.columns)
    if twice := [name for name, count in uses.items() if count > 1]:
        raise NbsqlError(f"Several columns are named {listed(twice)}. Rename or drop all but one.")
    kinds = {field.name: field.dataType for field in frame.schema}
    return {
        name: kind.simpleString()
        if kind.typeName() in _SAME_TYPES
        else _OTHER_TYPES.get(kind.typeName(), "BLOB")
        for name, kind in kinds.items()
    }


def _columns(con: Connection, frame: DataFrame, options: TrainOptions) -> list[Column]:
    """The frame's columns with their given roles, once the options are known to be sound."""
    blanks = ", ".join(f"NULL::{kind} AS {identifier(n)}" for n, kind in _types(frame).items())
    con.execute(f"CREATE TEMP VIEW blanks AS SELECT {blanks}").complete()
    o = options
    named = (o.features, o.exclude, o.categorical, o.numeric, o.text, o.binned, o.edges)
    con.execute(
        f"CREATE TEMP TABLE columns AS SELECT *, _nb_given_role(name,"
        f" {call('_nb_namings', o.target, o.weight, *named)}, {literal(o.features)}) AS role,"
        " _nb_need(name, type, role) AS need FROM _nb_schema('blanks')"
    ).complete()
    columns = [Column(*row) for row in con.sql("FROM columns ORDER BY position").fetchall()]
    _rehearse(con, columns, options, "SELECT 'any' AS class, 1 AS n")
    used = (column for column in columns if column.role not in ("open", "ignored"))
    if unreadable := [column.name for column in used if column.type in _UNREADABLE]:
        raise NbsqlError(
            f"Spark has no text for column {listed(unreadable)} that DuckDB would match."
            " Cast it to a string, or leave it out."
        )
    return columns


def _rehearse(con: Connection, columns: list[Column], options: TrainOptions, classes: str) -> None:
    """Run nb_train on a row of blanks per class, for its checks and its settings."""
    cells = {"target": "c.class", "weight": "c.n"}
    row = ", ".join(
        f"{cells.get(column.role, f'NULL::{column.type}')} AS {identifier(column.name)}"
        for column in columns
    )
    con.execute(
        f"CREATE OR REPLACE TEMP TABLE stand_in AS SELECT {row} FROM ({classes}) c"
    ).complete()
    con.execute(f"CREATE OR REPLACE TEMP TABLE rehearsal AS {options.query('stand_in')}").complete()


def _target(columns: list[Column]) -> Column:
    return next(column for column in columns if column.role == "target")


def _count_classes(
    con: Connection, rows: DataFrame, columns: list[Column], options: TrainOptions
) -> None:
    classes = aggregates.classes(rows, _MOST_SPELLINGS)
    if bad := classes["bad_weight"].drop_null().to_pylist():
        raise NbsqlError(
            f"The weight '{options.weight}' holds {bad[0]}."
            " Every weight must be a number, 0 or more."
        )
    con.register("classes", classes)
    typed = f"SELECT class::{_target(columns).type} AS class, n FROM classes"
    _rehearse(con, columns, options, typed)
    if len(classes) == _MOST_SPELLINGS:
        raise NbsqlError(f"The target '{options.target}' has too many spellings. Tidy it first.")


def _decide_roles(
    con: Connection, rows: DataFrame, columns: list[Column]
) -> Mapping[str, list[Column]]:
    """The columns of each kind."""
    numbers = [c for c in columns if c.need == "moments" or c.role in ("numeric", "binned")]
    profile = aggregates.number_profile(rows, numbers)
    for name, bad in zip(*profile.select(["name", "bad"]).to_pydict().values(), strict=True):
        if bad is not None:
            kind = next(column.type for column in numbers if column.name == name)
            con.sql(f"SELECT _nb_not_a_number({literal(bad)}::{kind}, {literal(name)})").fetchall()
    labels = [c for c in columns if c.role == "open" and c.need in ("counts", "identifier")]
    con.register("numbers", profile)
    con.register("labels", aggregates.label_profile(rows, labels))
    decided = "FROM _nb_roles('columns', 'labels', 'numbers', 'classes')"
    con.execute(f"CREATE TEMP TABLE kinds AS {decided}").complete()
    kinds = dict(con.sql("SELECT name, kind FROM kinds").fetchall())
    return {
        kind: [column for column in columns if kinds.get(column.name) == kind]
        for kind in ("categorical", "numeric", "binned", "text")
    }


def _count_features(
    con: Connection, rows: DataFrame, kinds: Mapping[str, list[Column]], options: TrainOptions
) -> None:
    [(rule, ngrams)] = con.sql(
        "SELECT text_model, ngrams FROM _nb_settings('rehearsal')"
    ).fetchall()
    given = {name.lower(): cuts for name, cuts in (options.edges or {}).items()}
    edges = {c.name: given[c.name.lower()] for c in kinds["binned"] if c.name.lower() in given}
    results: dict[str, pa.Table] = {
        "counts": aggregates.counts(rows, kinds["categorical"]),
        "moments": aggregates.moments(rows, kinds["numeric"]),
        "grid": aggregates.grid(rows, kinds["binned"], edges),
        "words": aggregates.words(rows, kinds["text"], rule, ngrams),
    }
    for name, result in results.items():
        con.register(name, result)


def _edges(con: Connection, class_type: str, options: TrainOptions) -> Edges:
    """Each binned feature's edges: those given, or else those learnt from the grid."""
    edges: Edges = {name.lower(): [] for name in options.binned or ()}
    if edges:
        key = f"_nb_key(class::{class_type}, {literal(bool(options.case_sensitive))})"
        learnt = (
            f"WITH keyed AS (SELECT feature, cell, {key} AS class, sum(n) AS n, min(low) AS low,"
            " max(high) AS high FROM grid GROUP BY ALL)"
            " SELECT feature, list(edge) FROM _nb_cut_grid('keyed') GROUP BY feature"
        )
        edges |= {name.lower(): cuts for name, cuts in con.sql(learnt).fetchall()}
    return edges | {name.lower(): cuts for name, cuts in (options.edges or {}).items()}


def _assemble(con: Connection, columns: list[Column], options: TrainOptions) -> StoredModel:
    class_type = _target(columns).type
    edges = _edges(con, class_type, options)
    settings = "SELECT case_sensitive, text_model, ngrams FROM _nb_settings('rehearsal')"
    [chosen] = con.sql(settings).fetchall()
    vocabulary = options.vocabulary
    statistics = call(
        "_nb_statistics_rows", "scan", "settled", *chosen, vocabulary, edges or None, bool(edges)
    )
    types = sorted({column.type for column in columns} - set(_UNREADABLE))
    respelt = "".join(f" WHEN type = {literal(t)} THEN _nb_text(value::{t})" for t in types)
    query = _ASSEMBLY.format(
        class_type=class_type,
        # A column of numbers is categorical when it holds only 0 and 1.
        value=f"CASE WHEN need = 'moments' THEN value::DOUBLE::INTEGER::VARCHAR{respelt} END",
        statistics=statistics,
        any_word=literal(vocabulary is None),
    )
    return StoredModel.from_query(con, query)
