"""Every shape of term and index, recalculated after the things that people change."""

from dataclasses import replace
from datetime import datetime
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from routes import posteriors_of

import nbsql
from nbsql.lectures import LECTURES
from nbsql.model.terms import Family, Quadratic
from nbsql.scoring.scorer import Scorer
from nbsql.workbook.contents import Contents
from nbsql.workbook.export import write_workbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CASE = {
    "region": "north",
    "age": 52,
    "spend": 410.5,
    "discount": 0.15,
    "plan": "plus",
    "channel": None,
    "visits": 6.5,
    "joined": datetime(2024, 3, 14, 7, 30),
}
TICKS = pd.DataFrame(
    {"tick": ["x", None] * 3 + [None], "n": [1, 2, 4, 3, 7, 5, 4], "y": [*"abaabbb"]}
)
SENTINEL = pd.DataFrame({"n": [1, 2, -999, 3, 7, 5], "c": [*"uv-vuu"], "y": [*"ababab"]})
COUNTS = Family(
    title="curve of counts",
    quadratic=lambda mean, _: Quadratic(0 * mean, -mean, np.log(mean), 0 * mean),
    notation="rate {mean}",
    cell_log_density="IF({x}=0,0,{x}*LN({mean}))-{mean}-GAMMALN({x}+1)",
    cell_mean="({average}*{n}+{alpha})/{n}",
    cell_variance="{mean}",
    of_counts=True,
)


def with_counts(alpha):
    """A model in which one of two curves is of another family."""
    rows = pd.DataFrame({"k": [0, 1, 2, 4, 6, 5], "x": [1.5, 2, 4, 3, 7, 5], "y": [*"aaabbb"]})
    tables = nbsql.train(rows, "y", numeric=["k", "x"], alpha=alpha).tables
    k, x = tables.terms
    rate = k.average + alpha / k.n
    return replace(tables, terms=(replace(k, family=COUNTS, mean=rate, variance=rate), x))


def halved(model):
    return {term.name: term.power / 2 * (i > 0) for i, term in enumerate(model.tables.terms)}


@pytest.fixture(scope="module")
def plain(customers):
    return nbsql.train(customers, "left", dates=["joined"])


@pytest.fixture(scope="module")
def after(office, export, open_book, tuned, plain, tmp_path_factory):
    submit, turned, cut = office.change, export(plain), export(tuned.adjust(threshold=0.3))
    counts = tmp_path_factory.mktemp("counts") / "counts.xlsx"
    write_workbook(with_counts(1), counts, Contents(evidence=pa.table({"k": [3], "x": [2.0]})))
    gaps = nbsql.ReadOptions(missing=["-999", "-"])
    marked = nbsql.train(SENTINEL, "y", numeric=["n"], read=gaps)
    labels = [row[0] for row in open_book(cut).rows("Classify") if " | left)" in str(row[0])]
    powers = [
        next(
            power
            for name, power in halved(tuned).items()
            if label.partition("(")[2].startswith((f"{name}:", f"{name} ="))
        )
        for label in labels
    ]
    meningitis = export(LECTURES["meningitis"])
    queued = {
        "turned": submit(turned, evidence=CASE),
        "date as text": submit(turned, evidence=CASE | {"joined": "2024-03-14 07:30"}),
        "no such day": submit(turned, evidence=CASE | {"joined": "2024-02-31"}),
        "outside": submit(turned, evidence=CASE | {"age": 624}),
        "no percent": submit(turned, evidence=CASE | {"discount": 15}),
        "threshold": submit(cut, evidence=CASE, threshold=[0.999]),
        "powers": submit(cut, evidence=CASE, powers=powers),
        "absent gap": submit(export(tuned, evidence={"age": 30}, partial=True)),
        "absent tick": submit(export(nbsql.train(TICKS, "y"), evidence={"n": 3}, partial=True)),
        "markers": submit(export(marked), evidence=[-999, "-"]),
        "counts": office.recalculate(counts),
        "counts, alpha": submit(counts, evidence=[0, 5], alpha=[3]),
        "half a count": submit(counts, evidence=[2.5, 5]),
        "probability": submit(meningitis, cells={("Probabilities", 8, 3): 0.05}, evidence=["no"]),
        "prior": submit(meningitis, given_priors=[0.001, None]),
        "mean": submit(export(LECTURES["crocodile"]), cells={("Gaussians", 6, 2): 1}),
    }
    books = cache(lambda name: queued[name]())
    books.counts = counts
    return books


@pytest.mark.parametrize("change", ["turned", "date as text"])
def test_the_form_gives_the_models_answer(after, agrees, plain, change):
    agrees(after(change), plain, CASE | {"country": "here"})


def test_the_reasons_are_nbsqls_own(after, plain):
    reasons = plain.reasons(CASE | {"country": "here"})
    assert [said.partition(" = ")[0] for said in after("turned")["reasons"]] == [
        *reasons["feature"]
    ]


def test_reasons_name_columns_and_words_as_scoring_does(
    export, open_book, tuned, customers, merchants
):
    texts = pd.DataFrame(
        {"t": ["free cash prize", "lunch at the lab", "cash for lunches"], "y": [*"shh"]}
    )
    repeating = nbsql.train(texts, "y", text=["t"], letters=4)
    for model, rows in (
        (tuned, customers[:12]),
        (tuned.adjust(powers={"age": 0, "plan": 0}), customers[:12]),
        merchants,
        (repeating, pd.DataFrame({"t": ["lab prizes free lab lab lunch", "freebie cash"]})),
    ):
        book, expected = open_book(export(model, evidence=rows)), model.predict(rows, reasons=3)
        said = expected[["reason_1", "reason_2", "reason_3"]].fillna("")
        assert book.batch(len(rows))["top reason"].fillna("").tolist() == said["reason_1"].tolist()
        assert [reason or "" for reason in book["reasons"]] == said.iloc[0].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("no such day", "joined: not a date"),
        ("no percent", "discount: seems to lack its % sign"),
        ("half a count", "k: not a whole number, 0 or more"),
    ],
)
def test_what_nbsql_would_not_score_gets_a_reason(after, change, message):
    assert after(change)["message"] == [message]
    assert after(change)["posteriors"] == ["–", "–"]


def test_a_number_far_outside_the_range_is_scored_and_marked(after, agrees, plain):
    agrees(after("outside"), plain, CASE | {"age": 624, "country": "here"})
    assert after("outside").row("Classify", "age")[-1] == "far outside the training range"


def test_the_threshold_is_an_input(after, agrees, tuned):
    agrees(after("threshold"), tuned.adjust(threshold=0.999), CASE, partial=True)
    assert after("threshold")["prediction"] == ["No"]
    assert "Costs" not in after("threshold").xlsx.sheetnames


def test_powers_are_inputs_and_the_factors_shown_make_the_product(after, agrees, tuned):
    book = after("powers")
    agrees(book, tuned.adjust(threshold=0.3, powers=halved(tuned)), CASE, partial=True)
    products = np.array(book.row("Classify", "Product"))
    assert products / products.sum() == pytest.approx(book["posteriors"])


def test_an_absent_column_is_skipped_where_a_blank_would_count(after, agrees, tuned):
    agrees(after("absent gap"), tuned, {"age": 30}, partial=True)
    agrees(after("absent tick"), nbsql.train(TICKS.drop(columns="tick"), "y"), {"n": 3})


def test_stored_markers_are_gaps(after):
    assert after("markers")["posteriors"] == pytest.approx([0.5, 0.5])
    assert not after("markers")["message"][0]


def test_any_family_of_curves_works_by_its_formulas(after, open_book):
    assert open_book(after.counts).differences(after("counts")) == []
    expected = posteriors_of(Scorer(with_counts(3)), pa.table({"k": [0], "x": [5]}))[0]
    assert after("counts, alpha")["posteriors"] == pytest.approx(expected, abs=1e-9)


def test_a_given_probability_is_an_input_and_the_other_value_takes_the_rest(after):
    products = np.array([0.5 / 50_000, 0.95 * 49_999 / 50_000])
    assert after("probability")["posteriors"] == pytest.approx(products / products.sum())


def test_a_changed_mean_moves_the_boundary_and_its_sides(after):
    assert after("mean").rows("Gaussians")[-1] == [pytest.approx(2.5), "crocodile", "alligator"]


def test_one_typed_prior_replaces_those_of_a_given_model(after):
    assert after("prior")["priors"] == pytest.approx([0.001, 0.999])
    assert after("prior")["posteriors"] == pytest.approx([0.001, 0.999])
