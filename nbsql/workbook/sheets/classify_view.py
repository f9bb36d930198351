"""What the blocks of the Classify sheet share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Lookup, Term, Words
from nbsql.workbook import limits
from nbsql.workbook.evidence import Evidence
from nbsql.workbook.formulas import DASH, Likelihood, choose, constant, joined, outcomes, rounded
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.live.calculation import Answer, whole
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.strip import Down, add

LIKELIEST = 5


@dataclass(frozen=True)
class Shown:
    """A class on display. Among many, which class that is follows the evidence."""

    index: int
    """The class whose results are stored."""
    number: str
    """An expression for the class, counting from 1."""
    name: Formula


@dataclass(frozen=True)
class Line:
    """One factor of the product: a row of the calculation."""

    label: Formula
    factors: Sequence[Formula]


@dataclass(frozen=True, eq=False)
class View:
    sheet: Sheet
    working: Down
    parameters: Parameters
    evidence: Evidence
    answer: Answer
    shown: Sequence[Shown]
    headings: Mapping[str, Formula]
    """The cell that names each feature, and the target."""
    dictionary: Sequence[str]
    """A slide's order of words. Other words follow in sort order."""

    @property
    def tables(self) -> DerivedTables:
        return self.parameters.tables

    @property
    def target(self) -> Formula:
        return self.headings[self.tables.settings.target]

    def state(self, term: Term) -> Formula:
        return self.answer.reading.states[term.name]

    def if_used(self, term: Term, formula: Formula, otherwise: Formula | None = None) -> Formula:
        state = self.state(term)
        return choose(f"{state.text}>0", whole(state) > 0, formula, otherwise or constant(DASH))

    def aside(self, label: str, formula: Formula) -> Formula:
        """Keep a step on the Working sheet, and refer to it."""
        return Formula(add(self.working, label, formula), formula.result)

    def likelihood(self, term: Lookup | Words, id: Formula, shown: Shown) -> Likelihood:
        tally, column = self.parameters.tallies.features[term.name], self.parameters.column(term)
        return Likelihood(
            self.tables,
            term,
            value=tally.index(whole(id)) if whole(id) > 0 else 0,
            label=shown.index,
            n=f"N(INDEX(counts,{id.text},{shown.number}))",
            total=f"INDEX(totals,{shown.number},{column + 1})",
            k=str(outcomes(self.tables, term)),
        )

    def make_room_for_any_class(self, row: int, column: int, pattern: str = "{}") -> None:
        self.sheet.make_room(row, column, pattern.format(max(self.tables.classes.labels, key=len)))

    def class_and_size(self, shown: Shown) -> Formula:
        """Yes: 9"""
        size = Formula(f"INDEX(class_sizes,{shown.number})", self.tables.classes.n[shown.index])
        return joined("{}: {}", shown.name, rounded(size))


def has_many_classes(tables: DerivedTables) -> bool:
    return len(tables.classes.labels) > limits.CLASSES_SIDE_BY_SIDE


def classes_to_show(working: Down, tables: DerivedTables, answer: Answer) -> list[Shown]:
    """All the classes, or the likeliest few for the evidence."""
    labels = tables.classes.labels

    def shown(index: int, number: str) -> Shown:
        return Shown(index, number, Formula(f"INDEX(classes,{number})", labels[index]))

    if not has_many_classes(tables):
        return [shown(index, str(index + 1)) for index in range(len(labels))]

    # Rounded, so that equal classes keep their order whichever way the sums were added up.
    scores = [round(log.result, 8) if isinstance(log.result, float) else 0 for log in answer.logs]
    cells = working.take("rounded log", len(labels)).fill(
        Formula(f"ROUND(N({log.text}),8)", score)
        for log, score in zip(answer.logs, scores, strict=True)
    )
    order = np.argsort(-np.array(scores), kind="stable").tolist()
    places = working.take("place", len(labels)).fill(
        Formula(
            f"SUMPRODUCT(({cells}>{cells[i]})+({cells}={cells[i]})*(class_order<={i + 1}))",
            order.index(i) + 1,
        )
        for i in range(len(labels))
    )
    numbers = working.take("likeliest", LIKELIEST).fill(
        Formula(f"MATCH({place + 1},{places},0)", order[place] + 1) for place in range(LIKELIEST)
    )
    return [shown(order[place], numbers[place]) for place in range(LIKELIEST)]
