"""Compiled SQL inside DuckDB: the text that `nb_compile` gives, and the query that `nb_score` runs.

A Python UDF holds the GIL, so it gains nothing from more cores. While `nb_score` is being bound, it
therefore asks here for a compiled query, which is written from what a second cursor sees of the
model and the source. That may not be what the caller sees, so each row of the query says which
model it was scored by, and `sql/score/score.sql` gives every other row to the UDF.
"""

import re
from collections.abc import Iterable
from weakref import WeakValueDictionary

import duckdb
import pyarrow as pa

from nbsql.database.udfs import Udf
from nbsql.database.udfs.scoring import MODELS
from nbsql.engine import macros
from nbsql.engine.private import Connection
from nbsql.engine.quoting import identifier, literal
from nbsql.errors import NbsqlError
from nbsql.model.derived import DerivedTables
from nbsql.scoring.answers import refuse_clashes
from nbsql.scoring.encoding import find_columns

CONNECTIONS: WeakValueDictionary[int, Connection] = WeakValueDictionary()
"""The registered connections, by the number that `_nb_connection()` gives."""

# A table's columns, each as its name and type.
Schema = tuple[tuple[str, str], ...]

# Below this many rows, planning takes longer than it saves.
FEWEST_ROWS = 100_000
# With more terms times classes, the UDF's matrix products are the quicker.
_MOST_FACTORS = 150
# A larger model takes longer to compile and plan than the UDF takes to score with it.
_MOST_MODEL_ROWS = 20_000
_MOST_QUERIES = 8
# Recent queries, by a hash of the model's rows and by the source's columns.
_QUERIES: dict[tuple[int, Schema], str | None] = {}
# Binding a text file reads its start, and a pipe can be read only once.
_TEXT_FILE = re.compile(r"(?i)\.(csv|tsv|json|ndjson)|(read|sniff)_(csv|json|ndjson|text)")
_LABEL_TYPE = re.compile("VARCHAR|BOOLEAN|U?[A-Z]*INT(EGER)?")
_NOT_COMPILED = (
    "SELECT *, _nb_row AS _nb_cells, NULL::UBIGINT AS _nb_scored_by, NULL AS _nb_predicted,"
    " NULL AS _nb_confidence, NULL AS _nb_posteriors FROM _nb_source _nb_row"
)


def known_columns(
    tables: DerivedTables, schema: Iterable[tuple[str, str]], partial: bool = True
) -> dict[str, tuple[str, str]]:
    """Return the name and type in the `schema` of each column that the model reads."""
    columns = list(schema)
    found = find_columns(tables, [name for name, _ in columns], partial)
    return {name: columns[position] for name, position in found.items()}


def compile_select(
    handle: pa.ChunkedArray,
    source: pa.ChunkedArray,
    dialect: pa.ChunkedArray,
    schema: pa.ChunkedArray,
) -> pa.Array:
    from nbsql.compiler import compile_model

    tables, selects = MODELS[handle[0].as_py()].tables, []
    for name, engine, columns in zip(
        source.to_pylist(), dialect.to_pylist(), schema.to_pylist(), strict=True
    ):
        known = known_columns(tables, ((each["name"], each["type"]) for each in columns))
        selects.append(compile_model(tables, name, engine, known))
    return pa.array(selects)


def compiled_query(*arguments: pa.ChunkedArray) -> pa.Array:
    """Return a query of the rows of `_nb_source`, with any answers that compiled SQL can give.

    It takes the connection's number and search path, and queries for the model and the source.
    """
    number, search_path, model, rows = (argument[0].as_py() for argument in arguments)
    query = None
    if model and rows and not _TEXT_FILE.search(rows) and (con := CONNECTIONS.get(number)):
        try:
            with con.cursor() as cursor:
                settings = (
                    f"SET enable_progress_bar = false; SET search_path = {literal(search_path)}"
                )
                cursor.execute(settings).complete()
                query = _plan(cursor, number, model, rows)
        except (duckdb.Error, NbsqlError):
            # This cursor sees no CTE and no temporary table. The UDF reports any real fault.
            query = None
    return pa.array([query or _NOT_COMPILED])


def _plan(cursor: Connection, number: int, model: str, rows: str) -> str | None:
    """Return the compiled query if it is worth running."""
    [(_, plan)] = cursor.execute(f"EXPLAIN (FORMAT json) FROM query({literal(rows)})").fetchall()
    estimates = re.findall(r'"Estimated Cardinality": "(\d+)"', plan)
    # A plan lists its last operator last.
    if not estimates or int(estimates[-1]) < FEWEST_ROWS:
        return None
    first_rows = f"FROM query({literal(model)}) LIMIT {_MOST_MODEL_ROWS + 1}"
    [(model_rows, model_hash)] = cursor.execute(
        f"SELECT count(*), sum(hash(_nb_row)) FROM ({first_rows}) _nb_row"
    ).fetchall()
    if model_rows > _MOST_MODEL_ROWS:
        return None
    described = cursor.execute(f"DESCRIBE FROM query({literal(rows)})").fetchall()
    key = (model_hash, tuple((name, kind) for name, kind, *_ in described))
    if key not in _QUERIES:
        cursor.execute(
            f"CREATE TEMP MACRO _nb_connection() AS {number};"
            + macros.statements(macros.needed(("_nb_handle",)))
        ).complete()
        [(handle,)] = cursor.execute(f"SELECT _nb_handle({literal(model)})").fetchall()
        if len(_QUERIES) >= _MOST_QUERIES:
            _QUERIES.clear()
        _QUERIES[key] = _compiled(handle, key[1])
    return _QUERIES.get(key)


def _compiled(handle: int, schema: Schema) -> str | None:
    """Return the query for this model and these columns, or None if the UDF is to score them."""
    from nbsql.compiler.duckdb import DuckDB
    from nbsql.compiler.reading import CellReader
    from nbsql.compiler.select import calculate

    tables = MODELS[handle].tables
    refuse_clashes(("predicted", "confidence", "posteriors"), (name for name, _ in schema))
    columns = {
        feature: (name, "VARCHAR" if kind.startswith("ENUM(") else kind)
        for feature, (name, kind) in known_columns(tables, schema, partial=False).items()
    }
    labels = [columns[each.name][1] for each in tables.inputs if each.read_as == "label"]
    if (
        len(tables.terms) * len(tables.classes.labels) > _MOST_FACTORS
        or tables.texts
        or not all(map(_LABEL_TYPE.fullmatch, labels))
    ):
        return None
    # The steps read copies of the cells, which exist even if the caller's source lacks a column.
    copies = {feature: (f"cell({name})", kind) for feature, (name, kind) in columns.items()}
    sql = DuckDB(keeps_order=True)
    reader = CellReader(tables, sql, copies, defer=True)
    answers = calculate(tables, reader)
    # Only the UDF reads every spelling of a number or date.
    if sql.can_fail:
        return None
    fields = "".join(f", {identifier(name)} {kind}" for name, kind in columns.values())
    typed = f"TRY_CAST(struct_insert(_nb_row, _nb_none := 0) AS STRUCT(_nb_none INT{fields}))"
    expected = literal([f"{name} {kind}" for name, kind in schema])
    is_same = f"[UNPACK(alias(COLUMNS(*)) || ' ' || typeof(COLUMNS(*)))] = {expected}"
    copied = "".join(
        f", _nb_typed.{identifier(name)} AS {identifier(copies[feature][0])}"
        for feature, (name, _) in columns.items()
    )
    source = (
        f"(SELECT * EXCLUDE (_nb_typed){copied} FROM (SELECT *, _nb_row AS _nb_cells,"
        f" {typed} AS _nb_typed, {is_same} AS _nb_same FROM _nb_source _nb_row))"
    )
    doubts = "".join(f" WHEN {doubt} THEN NULL" for doubt in ("NOT _nb_same", *reader.doubts))
    entries = (
        f"{{key: {literal(label)}, value: {posterior}}}"
        for label, posterior in zip(tables.classes.labels, answers.posteriors, strict=True)
    )
    results = {
        "_nb_scored_by": f"CASE{doubts} ELSE {handle}::UBIGINT END",
        "_nb_predicted": answers.predicted,
        "_nb_confidence": answers.confidence,
        "_nb_posteriors": f"if({answers.posteriors[0]} IS NULL, NULL, [{', '.join(entries)}])",
    }
    sql.hidden += ["_nb_same", *(identifier(name) for name, _ in copies.values())]
    return sql.query(source, results)


UDFS = (
    Udf("_nb_compiled_select", compile_select, None, "VARCHAR"),
    Udf("_nb_scoring_query", compiled_query, None, "VARCHAR"),
)
