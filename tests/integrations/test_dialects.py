"""Compiled SQL on a real PostgreSQL and a real Spark gives the answers of the UDFs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

import nbsql
from nbsql.engine.quoting import call, identifier, literal
from nbsql.lectures import LECTURES
from nbsql.model.kinds import KINDS

POSTGRES_TYPES = {"DOUBLE": "float8", "FLOAT": "float4", "TINYINT": "int2"}


def on_postgres(postgres, con, query):
    given = con.sql("FROM given")
    kinds = (POSTGRES_TYPES.get(str(kind), kind) for kind in given.types)
    columns = (
        f"{identifier(name)} {kind}" for name, kind in zip(given.columns, kinds, strict=True)
    )
    postgres.execute("DROP TABLE IF EXISTS given")
    postgres.execute(f"CREATE TEMP TABLE given ({', '.join(columns)})")
    with postgres.cursor().copy("COPY given FROM STDIN") as copy:
        for row in given.fetchall():
            copy.write_row(row)
    result = postgres.execute(query)
    return [column.name for column in result.description], result.fetchall()


def on_spark(spark, con, query):
    spark.createDataFrame(con.sql("FROM given").to_arrow_table()).repartition(
        2
    ).createOrReplaceTempView("given")
    result = spark.sql(query)
    return result.columns, result.collect()


@pytest.fixture(params=["postgres", "spark"])
def dialect(request):
    return request.param


@pytest.fixture
def run(dialect, request, con):
    """Score the rows, a table or a query, on the engine. They gain a first column, `place`."""
    engine = request.getfixturevalue(dialect)

    def scored(model, rows, knowing_types=False):
        if not isinstance(rows, str):
            con.register("rows", rows)
            rows = "FROM rows"
        numbered = f"SELECT row_number() OVER () AS place, * FROM ({rows})"
        con.execute(f"CREATE OR REPLACE TABLE given AS {numbered}").complete()
        model.save("model", con=con)
        query = model.compile("given", dialect)
        if knowing_types:
            [(query,)] = con.sql(f"SELECT nb_compile('model', 'given', '{dialect}')").fetchall()
        names, found = {"postgres": on_postgres, "spark": on_spark}[dialect](engine, con, query)
        return names, sorted(found, key=lambda row: row[0])

    return scored


@pytest.fixture
def agree(run, con):
    def check(model, rows, knowing_types=False):
        names, found = run(model, rows, knowing_types)
        own = con.sql("FROM given").columns
        added = model.tables.classes.posterior_columns
        assert names == [*own, "predicted", *added]
        answers = "nb_predict('model', g), map_values(nb_predict_proba('model', g))"
        labels, posteriors = zip(
            *con.sql(f"SELECT {answers} FROM given g ORDER BY place").fetchall(), strict=True
        )
        assert [repr(row[len(own)]) for row in found] == list(map(repr, labels))
        np.testing.assert_allclose(
            np.array([row[len(own) + 1 :] for row in found], float),
            np.array([each or [None] * len(added) for each in posteriors], float),
            rtol=0,
            atol=1e-9,
        )

    return check


@pytest.fixture
def train(con):
    """nb_train, on the rows of a table or a query exactly as they are."""

    def trained(rows, target="y", **options):
        con.register("training", con.sql(rows).to_arrow_table() if isinstance(rows, str) else rows)
        query = call("nb_train", "training", target, **options)
        con.execute(f"CREATE OR REPLACE TABLE trained AS FROM {query}").complete()
        return nbsql.load("trained", con=con)

    return trained


def two_classes(values):
    """Made-up rows in which each value has odds of its own."""
    rows = [(x, y) for uses, x in enumerate(values, 1) for y in ["a"] * uses + ["b"]]
    return pa.table(dict(zip("xy", zip(*rows, strict=True), strict=True)))


@pytest.mark.parametrize("lecture", LECTURES.values(), ids=LECTURES)
def test_lecture_examples(agree, lecture):
    own = [] if lecture.given else lecture.rows().to_dict("records")
    rows = pd.DataFrame([*own, *(s.evidence for s in lecture.steps)])
    rows = pa.Table.from_pandas(rows, preserve_index=False)
    for step in {step.alpha: step for step in lecture.steps}.values():
        agree(lecture.train(step), rows, knowing_types=True)


def test_titanic_with_bins_costs_and_a_least_confidence(agree, train, public_data):
    rows = pyarrow.csv.read_csv(public_data / "titanic.csv")
    model = train(rows, "Survived", binned=["Fare"], categorical=["Pclass"])
    costs = [{"actual": 1, "predicted": 0, "cost": 4}]
    agree(model.adjust(costs=costs, min_confidence=0.6), rows)


@pytest.mark.parametrize(
    ("rule", "ngrams"), [("multinomial", 1), ("bernoulli", 1), ("presence", 2)]
)
def test_sms_spam(agree, train, public_data, rule, ngrams):
    rows = pyarrow.csv.read_csv(public_data / "sms_spam.csv").select(["label", "message"])
    agree(train(rows[:4000], "label", text_model=rule, ngrams=ngrams), rows[3500:])


def test_awkward_names_values_and_classes(agree, train):
    values = [
        "it's",
        'a"b',
        "c\\",
        "\\'",
        "${java.home}",
        "$1",
        "%s",
        ":x",
        "`",
        "a\nb",
        "--",
        "😀",
    ]
    names = ['a "b"', "x`y", "it's", "a.b", "Ünï cödé", "select", "c\\", "100%", "a\nb", "word"]
    labels = ["it's", "a`b", 'a"b\\', "é; --"]
    size = 60
    cells = np.random.default_rng(0).choice(values, (len(names), size))
    rows = pa.table({**dict(zip(names, cells, strict=True)), "y": np.resize(labels, size)})
    agree(train(rows, text=["word"]), rows)


@pytest.mark.parametrize("case_sensitive", [False, True])
def test_values_match_whatever_their_case_spaces_and_unicode_form(agree, train, case_sensitive):
    known = ["Café", "ΟΔΟΣ", "İzmir", "ırmak", "Straße", "Nan", "𐐀", "K", "한", "(blank)"]
    given = ["CAFE\u0301", "οδοσ", "οδος", "izmir", "IRMAK", "STRASSE", "STRAẞE", "nan", "NAN"]
    given += ["𐐨", "\u212a", "\u1112\u1161\u11ab", "\u00a0café\t", "café\u2028", "?", " ", None]
    for values in (known, ["k", "izmir", "nan!"]):
        model = train(two_classes(values), case_sensitive=case_sensitive)
        agree(model, pa.table({"x": known + given}))


def test_numbers_and_booleans_match_as_categories_whatever_their_type(agree, train):
    known = ["1", "1.5", "0.1", "0.0001", "-20", "0", "10000000", "1000000000000000", "true"]
    known += ["2e+23", "1.5e-05"]
    base = two_classes(known)
    types = ["DOUBLE", "FLOAT", "DECIMAL(24, 6)", "BIGINT", "VARCHAR", "BOOLEAN"]
    rows = pa.table({"y": base["y"], **dict.fromkeys(types, base["x"])})
    cells = ", ".join(f"try_cast(x AS {kind}) AS {identifier(kind)}" for kind in types)
    given = literal([*known, "1.0", "1.50", "7", "NaN", None])
    agree(train(rows, categorical=types), f"SELECT {cells} FROM unnest({given}) t(x)")


def test_words_are_cut_alike_in_any_script(agree, train):
    texts = [
        "Café au lait",
        "ΟΔΟΣ İzmir",
        "東京に行く カタカナ",
        "नमस्ते दुनिया",
        "x² ½ ٣٤",
        "a_b don't",
    ]
    texts += ["𐐀𐐁 😀b", "a\U0001e4d0 b", "\U00016ff0a", "ภาษาไทย"]
    given = ["CAFE\u0301", "οδοσ izmir", "a東b", "=\u0338a", "a\U0001e4d0", "...", "?", "", None]
    model = train(two_classes(texts), text=["x"], text_model="bernoulli", ngrams=2)
    agree(model, pa.table({"x": texts + given}))


def test_far_and_tiny_numbers_neither_underflow_nor_overflow(agree, train):
    rows = pa.table({"x": [-1.0, 1, 3, 5], "y": [False, False, True, True]})
    given = [1e-200, 5e-324, 2.0, 40, 360, 400, 1e99, float("nan"), None]
    agree(train(rows), pa.table({"x": given}))


def test_a_numeric_feature_reads_floats_decimals_and_text(agree, train):
    types = ["FLOAT", "DECIMAL(9, 3)", "INTEGER", "VARCHAR"]
    rows = pa.table({"y": list("aabb"), **{kind: [900.0, 901, 900.1, 901.2] for kind in types}})
    cells = ", ".join(f"try_cast(trim(x) AS {kind}) AS {identifier(kind)}" for kind in types[:3])
    given = literal(["900.1", " +9.013e2 ", "\u00a0901.", "?", "", "NaN", None])
    agree(train(rows), f'SELECT {cells}, x AS "VARCHAR" FROM unnest({given}) t(x)')


@pytest.mark.parametrize("kind", ["DOUBLE", "DECIMAL(4, 1)", "TINYINT"])
def test_the_prediction_has_the_type_of_the_target(agree, train, kind):
    rows = f"SELECT x, y::{kind} AS y FROM (VALUES ('u', 1), ('v', 20)) t(x, y)"
    agree(train(rows), rows)


def test_a_model_with_no_feature_predicts_its_priors(agree, train):
    rows = "SELECT DATE '2024-01-01' + (range % 2)::INT AS y FROM range(3)"
    agree(train(rows, features=[]), rows)


def test_many_features_classes_and_values(agree, train):
    cells = [
        f"hash(range, {i}) % 97 / 7 AS n{i}, 'v' || hash({i}, range) % 3 AS c{i}" for i in range(20)
    ]
    cells += ["'k' || range % 12 AS y", "'v' || range % 5000 AS wide"]
    rows = f"SELECT {', '.join(cells)} FROM range(12000)"
    agree(train(rows), f"{rows} LIMIT 50")


@pytest.mark.parametrize("cell", ["'12d'", "'inf'::DOUBLE"])
def test_a_cell_that_is_no_number_stops_the_query(run, train, cell):
    model = train(pa.table({"x": [1.0, 2, 3, 5], "y": list("aabb")}))
    with pytest.raises(Exception, match=r"Column 'x' is numeric, but holds (12d|Infinity)"):
        run(model, f"SELECT {cell} AS x")


def test_numbers_for_a_feature_of_words_stop_the_query(run, train):
    with pytest.raises(Exception, match="Column 'x' holds numbers"):
        run(train(two_classes(["u", "v"])), "SELECT 3 AS x")


@pytest.mark.parametrize("dialect", ["postgres"])
@pytest.mark.parametrize(("features", "classes"), [(500, 3), (5, 77)])
def test_postgres_stays_within_its_limit_on_columns(agree, train, features, classes):
    cells = ", ".join(f"hash(range, {i}) % 97 / 7 AS x{i}" for i in range(features))
    rows = f"SELECT range % {classes} AS y, {cells} FROM range(300)"
    agree(train(rows), rows)


def test_postgres_scores_a_view_of_constants(postgres, train):
    model = train(pa.table({"x": [1.0, 2, 3, 5], "c": list("1u1v"), "y": list("aabb")}))
    postgres.execute("CREATE TEMP VIEW one AS SELECT '?'::text AS x, 'u'::text AS c")
    assert postgres.execute(model.compile("one", "postgres")).fetchone()[2] == "a"


def test_postgres_filters_a_scoring_view_before_it_scores(postgres, train):
    model = train(pa.table({"x": [1.0, 2, 3, 5], "y": list("aabb")}))
    postgres.execute("CREATE TEMP TABLE t AS SELECT * FROM (VALUES (1, '9'), (2, 'oops')) v(id, x)")
    postgres.execute(f"CREATE TEMP VIEW scored AS {model.compile('t', 'postgres')}")
    assert postgres.execute("SELECT predicted FROM scored WHERE id = 1").fetchall() == [("b",)]


def test_cells_are_read_as_in_training(agree, written_model, written_row):
    agree(written_model, written_row)


def test_a_cell_that_could_be_misread_is_refused_by_name(run, written_model, misread_row):
    column, row = misread_row
    with pytest.raises(Exception, match=f"Column '{column}'"):
        run(written_model, row)


def test_a_tuned_model_with_a_threshold(agree, tuned_model):
    model, rows = tuned_model
    agree(model.adjust(threshold=0.3), rows.head(200))


@pytest.mark.parametrize("kind", [k for k in KINDS if k.read_as], ids=lambda kind: kind.name)
def test_every_kind_of_column(agree, kinded_rows, kind):
    rows = kinded_rows(90)
    agree(nbsql.train(rows, "y", features=[], **{kind.option: [kind.read_as]}), rows)


def test_a_float_on_an_edge_goes_up(agree, train):
    rows = "SELECT (i % 10 / 10)::FLOAT x, i % 10 >= 7 AS y FROM range(40) r(i)"
    agree(train(rows, edges={"x": [0.7]}), rows)


@pytest.mark.parametrize("rule", ["complement", "damped", "binary"])
def test_a_category_that_is_also_read_as_words_and_letters(agree, shop_names, rule):
    agree(*shop_names(rule))


def test_times_with_a_zone_are_refused_where_training_had_none(run, written_model):
    cells = "1250 AS amount, 0.05 AS rate, 41 AS length, 'x' AS member, 1 AS grade"
    with pytest.raises(Exception, match="Column 'day' had times with no zone"):
        run(written_model, f"SELECT {cells}, '2024-02-01 19:00:00+02:00' AS day")


def test_a_long_name_may_be_that_of_a_feature_or_class(agree, train):
    cells = ", ".join(f"'v' || range % {n} AS {'x' * 62}{n}" for n in (2, 3))
    rows = f"SELECT {cells}, repeat('k', 60) || range % 4 AS y FROM range(12)"
    agree(train(rows), rows)
