"""The model as a workbook shows it: no constant columns, and a long form's most telling first."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Lookup, Term
from nbsql.workbook.sheets.classify_view import is_turned


def arranged(tables: DerivedTables, importance: Mapping[str, float]) -> DerivedTables:
    terms = [term for term in tables.terms if not is_constant(term)]
    read = {name for term in terms for name in term.columns}
    inputs = [each for each in tables.inputs if each.name in read]
    tables = replace(tables, terms=tuple(terms), inputs=tuple(inputs))
    if not is_turned(tables):
        return tables
    bits: dict[str, float] = defaultdict(float)
    for term in terms:
        for name in term.columns:
            bits[name] += importance.get(term.name, 0) / len(term.columns)
    inputs.sort(key=lambda each: -bits[each.name])
    places = {each.name: place for place, each in enumerate(inputs)}
    terms.sort(key=lambda term: (len(term.columns), places[term.columns[0]]))
    return replace(tables, terms=tuple(terms), inputs=tuple(inputs))


def is_constant(term: Term) -> bool:
    """Whether it has one value only, whose likelihood is 1 in every class."""
    return isinstance(term, Lookup) and len(term.n) == 1 and bool((term.probability == 1).all())
