"""What the blocks of the Classify sheet share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Lookup, Term
from nbsql.workbook import limits
from nbsql.workbook.evidence import Case
from nbsql.workbook.formulas import DASH, choose, constant, joined
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.calculation import Answer
from nbsql.workbook.live.logs import every_class
from nbsql.workbook.live.parameters import ClassNumber, Parameters
from nbsql.workbook.live.reasons import ranking
from nbsql.workbook.live.strip import Down, step
from nbsql.workbook.live.training import LiveRows

_LIKELIEST, _LIKELIEST_WITH_FRACTIONS = 5, 3


@dataclass(frozen=True)
class FactorRow:
    """One factor of the product: a row of the calculation, with a formula per class on display."""

    label: Formula
    factors: Sequence[Formula]
    fractions: Sequence[Formula] = ()
    """Where each factor comes from."""
    term: Term | None = None
    """The term whose power it shows."""


@dataclass(frozen=True, eq=False)
class View:
    sheet: Sheet
    working: Down
    case: Case
    answer: Answer
    live: LiveRows | None
    dictionary: Sequence[str]
    """A slide's order of words. Other words follow in sort order."""

    @property
    def parameters(self) -> Parameters:
        return self.answer.row.parameters

    @property
    def tables(self) -> DerivedTables:
        return self.parameters.tables

    @property
    def target(self) -> Formula:
        return Formula("target", self.tables.settings.target)

    @property
    def with_fractions(self) -> bool:
        """Whether the calculation has each factor's fraction beside it."""
        return is_turned(self.tables) or self.parameters.powered

    @cached_property
    def shown(self) -> list[ClassNumber]:
        """All the classes, or the likeliest few for the evidence."""
        classes = every_class(self.parameters)
        room = _LIKELIEST_WITH_FRACTIONS if self.with_fractions else limits.CLASSES_SIDE_BY_SIDE
        if len(classes) <= room:
            return classes
        likeliest = ranking(self.working, "likeliest", self.answer.logs, min(room, _LIKELIEST))
        return [ClassNumber(number.whole - 1, number.text) for number in likeliest]

    @property
    def shows_all(self) -> bool:
        return len(self.shown) == len(self.tables.classes.labels)

    @property
    def which_classes(self) -> str:
        return "" if self.shows_all else f", for the {len(self.shown)} likeliest classes"

    def name(self, term: Term) -> Formula:
        return Formula(f"INDEX(features,{self.parameters.columns[term.name] + 1})", term.name)

    def state(self, term: Term) -> Formula:
        return self.answer.row.state(term.name)

    def if_used(self, term: Term, formula: Formula, otherwise: Formula | None = None) -> Formula:
        state = self.state(term)
        return choose(f"{state.text}>0", state.whole > 0, formula, otherwise or constant(DASH))

    def label(self, term: Term, formula: Formula) -> Formula:
        """A factor's label, or that it is dropped."""
        return self.if_used(term, formula, joined("{}: left out", self.name(term)))

    def aside(self, label: str, formula: Formula) -> Formula:
        """Keep a step on the Working sheet, and refer to it."""
        return step(self.working, label, formula)

    def make_room_for_any_class(self, row: int, columns: range, pattern: str = "{}") -> None:
        for column in columns:
            for label in self.tables.classes.labels:
                self.sheet.sizes.make_room(row, column, pattern.format(label))


def is_turned(tables: DerivedTables) -> bool:
    """Whether the features run down the sheet."""
    return len(tables.inputs) > limits.FEATURES_SIDE_BY_SIDE


def has_many_classes(tables: DerivedTables) -> bool:
    return len(tables.classes.labels) > limits.CLASSES_SIDE_BY_SIDE


def is_slide_sized(tables: DerivedTables) -> bool:
    """Whether its counts fit the slides' own tables."""
    smoothed = any(isinstance(t, Lookup) and t.smoothed is not None for t in tables.terms)
    return not (is_turned(tables) or has_many_classes(tables) or smoothed)
