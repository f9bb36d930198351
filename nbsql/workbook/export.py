"""Writing a workbook: which sheets a model gets, and the order that they are filled in."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Lookup, Words
from nbsql.workbook import limits
from nbsql.workbook.contents import Contents, opening_case, read_evidence, with_gaps_marked
from nbsql.workbook.formulas import WorkingSheet
from nbsql.workbook.grid import Book, Sheet
from nbsql.workbook.live.lookups import write_lookups
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.sheets.batch import write_batch
from nbsql.workbook.sheets.classify import (
    has_priors_sheet,
    write_classify,
    write_costs,
    write_priors,
)
from nbsql.workbook.sheets.counts import (
    single_lookups,
    tables_to_show,
    write_counts,
    write_pairs,
    write_probabilities,
)
from nbsql.workbook.sheets.curves import curves_sheet_name, write_curves
from nbsql.workbook.sheets.data import write_fixed_data, write_live_data
from nbsql.workbook.sheets.evaluation import write_evaluation
from nbsql.workbook.sheets.summary import is_constant, write_about, write_summary
from nbsql.workbook.sheets.words import write_words


def write_workbook(model: DerivedTables, path: str | Path, contents: Contents) -> None:
    """Write the model's counts on hidden sheets, and then the sheets that show and use them."""
    tables, handout = _arranged(model, contents.importance), contents.handout
    cases = [] if contents.evidence is None else read_evidence(tables, contents.evidence)
    first = with_gaps_marked(tables, cases[0] if cases else opening_case(tables))

    book = Book(path)
    sheets = _add_sheets(book, tables, contents)
    blocks, class_keys = write_lookups(book.add("Lookups", hidden=True), tables, [first, *cases])
    working = WorkingSheet(book.add("Working", hidden=True))
    follows = contents.data is not None and "Words" not in sheets
    parameters = Parameters(working, tables, blocks, class_keys, follows_data=follows)
    live = None
    if contents.data is not None and follows:
        live = write_live_data(sheets["Data"], parameters, contents.data, brief=bool(handout))
        live.write_counts(parameters)
    elif contents.data is not None:
        write_fixed_data(sheets["Data"], tables, contents.data)

    view = write_classify(sheets["Classify"], parameters, first, live, handout)
    write_batch(sheets["Batch"], parameters, cases, brief=bool(handout))
    if "Summary" in sheets:
        write_summary(sheets["Summary"], tables, contents)
    if "Priors" in sheets:
        write_priors(view, sheets["Priors"], 0)
    if "Probabilities" in sheets:
        shown = tables_to_show(parameters)
        if "Counts" in sheets:
            write_counts(sheets["Counts"], parameters, shown)
        write_probabilities(sheets["Probabilities"], parameters, shown)
    if "Pairs" in sheets:
        write_pairs(sheets["Pairs"], parameters, view.shown)
    if parameters.curves:
        sheet = sheets[curves_sheet_name(parameters.curves)]
        write_curves(sheet, parameters, contents.boundaries, live)
    if "Words" in sheets:
        write_words(sheets["Words"], parameters)
    if "Costs" in sheets:
        write_costs(sheets["Costs"], tables)
    if contents.evaluation:
        write_evaluation(sheets["Evaluation"], working, contents.evaluation)
        # This workbook is a report, and its long tables would bury that on paper.
        for name in sheets.keys() - {"Summary", "Batch"}:
            sheets[name].prints_one_page = True
    write_about(sheets["About"], model, blocks)
    if handout:
        # A fixed date makes the lectures' files the same, byte for byte, on every build.
        book.xlsx.set_properties({"title": handout.title, "created": datetime(2000, 1, 1)})
    book.close()


def _add_sheets(book: Book, tables: DerivedTables, contents: Contents) -> dict[str, Sheet]:
    """Add the visible sheets in their order. The workbook opens on the first."""
    singles = bool(single_lookups(tables))
    needed = {
        "Classify": True,
        "Summary": bool(contents.evaluation) or not (tables.given or contents.handout),
        "Batch": True,
        "Priors": has_priors_sheet(tables),
        "Probabilities": singles,
        "Counts": singles and not tables.given,
        "Pairs": any(term.expected is not None for term in tables.lookups),
        curves_sheet_name(tables.curves): bool(tables.curves),
        "Words": bool(tables.texts),
        "Costs": tables.classes.has_costs,
        "Evaluation": contents.evaluation is not None,
        "Data": contents.data is not None,
        "About": True,
    }
    if contents.evaluation:
        needed = {"Summary": True} | needed
    return {name: book.add(name) for name, wanted in needed.items() if wanted}


def _arranged(tables: DerivedTables, importance: Mapping[str, float]) -> DerivedTables:
    """The model without the terms that change no answer, and with its inputs in display order.

    Texts come first. On a form, the other inputs follow from the most telling down.
    """
    factors = [term for term in tables.terms if term.power and not is_constant(term)]
    read = {name for term in factors for name in term.columns}
    # A column that counts only in a pair still needs its own table, to name its values.
    paired = {name for term in factors if len(term.columns) > 1 for name in term.columns}
    terms = [
        t for t in tables.terms if t in factors or (isinstance(t, Lookup) and t.name in paired)
    ]
    inputs = [each for each in tables.inputs if each.name in read]
    bits: dict[str, float] = defaultdict(float)
    if len(inputs) > limits.FEATURES_SIDE_BY_SIDE:
        for term in factors:
            for name in term.columns:
                bits[name] += importance.get(term.name, 0) / len(term.columns)
    inputs.sort(key=lambda each: (each.read_as != "text", -bits[each.name]))
    order = {each.name: position for position, each in enumerate(inputs)}
    terms.sort(key=lambda term: (term.letters, term.lengths) if isinstance(term, Words) else ())
    terms.sort(key=lambda term: (len(term.columns), order[term.columns[0]]))
    # Each role is renamed for the column that it reads, so that Batch can head a table with them.
    sources = {term.name: term.columns[0] for term in tables.terms}
    roles = [
        replace(role, feature=sources.get(role.feature, role.feature)) for role in tables.roles
    ]
    return replace(tables, terms=tuple(terms), inputs=tuple(inputs), roles=tuple(roles))
