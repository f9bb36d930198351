"""Which sheets a model gets, and the order that they are filled in."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from nbsql.core.derived import Boundary, DerivedTables
from nbsql.core.terms import Curve, Lookup, Words
from nbsql.evaluation.report import Evaluation
from nbsql.lectures import Lecture
from nbsql.workbook import limits
from nbsql.workbook.evidence import read_evidence
from nbsql.workbook.formulas import Likelihood
from nbsql.workbook.grid import Book
from nbsql.workbook.live.parameters import ShownCurves, write_parameters
from nbsql.workbook.live.strip import Down
from nbsql.workbook.live.tallies import write_tallies
from nbsql.workbook.sheets.about import write_about
from nbsql.workbook.sheets.batch import write_batch
from nbsql.workbook.sheets.classify import write_classify
from nbsql.workbook.sheets.costs import write_costs
from nbsql.workbook.sheets.counts import write_counts
from nbsql.workbook.sheets.data import write_data
from nbsql.workbook.sheets.evaluation import write_evaluation
from nbsql.workbook.sheets.gaussians import write_gaussians
from nbsql.workbook.sheets.probabilities import write_probabilities
from nbsql.workbook.sheets.words import write_words


def write_workbook(
    tables: DerivedTables,
    path: str | Path,
    *,
    boundaries: Sequence[Boundary],
    evidence: pa.Table | None = None,
    evaluation: Evaluation | None = None,
    lecture: Lecture | None = None,
) -> None:
    """Write a model's workbook. The first row of `evidence` fills Classify, and all fill Batch."""
    limits.check_size(tables)
    rows = read_evidence(tables, evidence)
    kinds = {type(term) for term in tables.terms}
    needed = {
        "Classify": True,
        "Batch": True,
        "Probabilities": Lookup in kinds,
        "Counts": Lookup in kinds,
        "Gaussians": Curve in kinds,
        "Words": Words in kinds,
        "Costs": tables.classes.costs is not None,
        "Evaluation": evaluation is not None,
        "Data": lecture is not None,
        "About": True,
    }
    book = Book(path)
    sheets = {name: book.add(name) for name, wanted in needed.items() if wanted}
    tally_sheet, working = book.add("Tallies", hidden=True), Down(book.add("Working", hidden=True))

    # The sheets that hold the counts, means and variances come first: the formulas refer to them.
    on_display: list[Likelihood] = []
    curves: ShownCurves = {}
    if "Counts" in sheets:
        blocks = write_counts(sheets["Counts"], tables)
        write_probabilities(sheets["Probabilities"], tables, blocks)
        on_display += [
            each for block in blocks for row in block.likelihoods.values() for each in row
        ]
    if "Words" in sheets:
        on_display += write_words(sheets["Words"], tables)
    if "Gaussians" in sheets:
        curves = write_gaussians(sheets["Gaussians"], working, tables, boundaries)
    shown = {(each.term.name, each.value, each.label): each.n for each in on_display}
    tallies = write_tallies(tally_sheet, tables, rows, shown)
    parameters = write_parameters(working, tables, tallies, curves)

    write_batch(sheets["Batch"], working, parameters, rows.batch, brief=lecture is not None)
    write_classify(sheets["Classify"], working, parameters, rows, lecture)
    write_about(sheets["About"], tables, tallies)
    if "Costs" in sheets:
        write_costs(sheets["Costs"], tables)
    if evaluation:
        write_evaluation(sheets["Evaluation"], working, evaluation)
    if lecture:
        write_data(sheets["Data"], lecture)
        # A fixed date makes the lectures' files the same, byte for byte, on every build.
        book.xlsx.set_properties({"title": lecture.title, "created": datetime(2000, 1, 1)})
    book.close()
