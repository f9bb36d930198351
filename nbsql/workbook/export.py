"""Which sheets a model gets, and the order that they are filled in."""

from datetime import datetime
from pathlib import Path

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Curve, Lookup, Words
from nbsql.workbook.arranging import arranged
from nbsql.workbook.contents import Contents
from nbsql.workbook.evidence import read_evidence, with_gaps_marked
from nbsql.workbook.grid import Book, Sheet
from nbsql.workbook.live.calculation import has_costs
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.problems import write_problem
from nbsql.workbook.live.strip import Down
from nbsql.workbook.live.tallies import write_tallies
from nbsql.workbook.opening import opening_case
from nbsql.workbook.sheets import counts, curves, data
from nbsql.workbook.sheets.about import write_about
from nbsql.workbook.sheets.batch import write_batch
from nbsql.workbook.sheets.classify import write_classify
from nbsql.workbook.sheets.costs import write_costs
from nbsql.workbook.sheets.evaluation import write_evaluation
from nbsql.workbook.sheets.pairs import write_pairs
from nbsql.workbook.sheets.probabilities import write_probabilities
from nbsql.workbook.sheets.summary import write_summary
from nbsql.workbook.sheets.words import write_words


def write_workbook(model: DerivedTables, path: str | Path, contents: Contents) -> None:
    tables, handout = arranged(model, contents.importance), contents.handout
    cases = [] if contents.evidence is None else read_evidence(tables, contents.evidence)
    first = with_gaps_marked(tables, cases[0] if cases else opening_case(tables))

    book = Book(path)
    sheets = _add_sheets(book, tables, contents)
    tally_sheet, working = book.add("Tallies", hidden=True), Down(book.add("Working", hidden=True))
    follows = contents.data is not None and "Words" not in sheets
    tallies = write_tallies(tally_sheet, tables, [first, *cases])
    parameters = Parameters(working, tables, *tallies, follows_data=follows)
    write_problem(working, parameters)
    live = None
    if contents.data is not None and follows:
        live = data.write_live_data(
            sheets["Data"], working, parameters, contents.data, brief=bool(handout)
        )
        live.write_counts(working, parameters)
    elif contents.data is not None:
        data.write_fixed_data(sheets["Data"], tables, contents.data)

    view = write_classify(sheets["Classify"], working, parameters, first, live, handout)
    write_batch(sheets["Batch"], working, parameters, cases, brief=bool(handout))
    if "Summary" in sheets:
        write_summary(sheets["Summary"], tables, contents)
    if "Probabilities" in sheets:
        shown = counts.tables_to_show(parameters)
        if "Counts" in sheets:
            counts.write_counts(sheets["Counts"], parameters, shown)
        write_probabilities(sheets["Probabilities"], parameters, shown)
    if "Pairs" in sheets:
        write_pairs(sheets["Pairs"], parameters, view.shown)
    if parameters.curves:
        sheet = sheets[curves.sheet_name(parameters.curves)]
        curves.write_curves(sheet, working, parameters, contents.boundaries, live)
    if "Words" in sheets:
        write_words(sheets["Words"], parameters)
    if "Costs" in sheets:
        write_costs(sheets["Costs"], tables)
    if contents.evaluation:
        write_evaluation(sheets["Evaluation"], working, contents.evaluation)
    write_about(sheets["About"], model, parameters.tallies)
    if handout:
        # A fixed date makes the lectures' files the same, byte for byte, on every build.
        book.xlsx.set_properties({"title": handout.title, "created": datetime(2000, 1, 1)})
    book.close()


def _add_sheets(book: Book, tables: DerivedTables, contents: Contents) -> dict[str, Sheet]:
    """The visible ones, in order."""
    singles = bool(counts.single_lookups(tables))
    numbers = [term for term in tables.terms if isinstance(term, Curve)]
    needed = {
        "Classify": True,
        "Summary": not (tables.given or contents.handout),
        "Batch": True,
        "Probabilities": singles,
        "Counts": singles and not tables.given,
        "Pairs": any(isinstance(t, Lookup) and t.expected is not None for t in tables.terms),
        curves.sheet_name(numbers): bool(numbers),
        "Words": any(isinstance(term, Words) for term in tables.terms),
        "Costs": has_costs(tables),
        "Evaluation": contents.evaluation is not None,
        "Data": contents.data is not None,
        "About": True,
    }
    return {name: book.add(name) for name, wanted in needed.items() if wanted}
