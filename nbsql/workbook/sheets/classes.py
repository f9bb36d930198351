"""A class's name, rows and prior, as any sheet shows them."""

from nbsql.model.derived import DerivedTables
from nbsql.workbook.formulas import choose, constant, joined, rounded
from nbsql.workbook.grid import Formula
from nbsql.workbook.live.parameters import ClassNumber


def class_name(tables: DerivedTables, label: ClassNumber) -> Formula:
    return Formula(f"INDEX(classes,{label.text})", tables.classes.labels[label.index])


def class_and_size(tables: DerivedTables, label: ClassNumber) -> Formula:
    """Yes: 9"""
    name = class_name(tables, label)
    return name if tables.given else joined("{}: {}", name, _size(tables, label))


def prior(tables: DerivedTables, label: ClassNumber) -> Formula:
    return Formula(f"INDEX(priors,{label.text})", float(tables.classes.priors[label.index]))


def prior_fraction(tables: DerivedTables, label: ClassNumber) -> Formula:
    """9/14, unless priors are given."""
    if tables.given:
        return constant("given")
    everyone = rounded(Formula("SUM(class_sizes)", tables.classes.n.sum()))
    share = joined("{}/{}", _size(tables, label), everyone)
    return choose("COUNT(given_priors)>0", tables.classes.priors_given, constant("given"), share)


def _size(tables: DerivedTables, label: ClassNumber) -> Formula:
    return rounded(Formula(f"INDEX(class_sizes,{label.text})", tables.classes.n[label.index]))
