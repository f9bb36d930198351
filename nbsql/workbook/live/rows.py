"""One row, from its cells to an id or a state for every term."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import assert_never

from nbsql.model.terms import Curve, DatePart, Keys, Lookup, Words
from nbsql.workbook.formulas import choose, constant, joined
from nbsql.workbook.grid import Formula, Value
from nbsql.workbook.live.matching import State, remark
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.places import find_place
from nbsql.workbook.live.splitting import split_text
from nbsql.workbook.live.strip import Span, Strip, step
from nbsql.workbook.live.texts import Document, look_up
from nbsql.workbook.live.values import Quantity, read_cell, read_quantity


@dataclass(frozen=True, eq=False)
class ReadRow:
    """Its formulas are references to working cells, with their results."""

    parameters: Parameters
    states: Sequence[Formula]
    """One for each of `Parameters.features`. A term counts where its state is above 0."""
    state_cells: Span
    quantities: Mapping[str, Quantity]
    number_cells: Span
    documents: Mapping[str, Document]
    worst: Formula

    def state(self, name: str) -> Formula:
        """That of a term."""
        return self.states[self.parameters.columns[name]]

    def remark(self, words: Formula | None = None) -> Formula:
        """The first feature in the worst state, and what is wrong with it."""
        worst, cells = self.worst, self.state_cells
        if not self.states:
            return constant("")
        states = zip(self.parameters.features, self.states, strict=True)
        names = [name for name, state in states if state.result == worst.result]
        first = Formula(f"INDEX(features,MATCH({worst.text},{cells},0))", names[0])
        others = Formula(f"(COUNTIF({cells},{worst.text})-1)", len(names) - 1)
        more = choose(
            f"{others.text}>0", others.result, joined(" and {} more", others), constant("")
        )
        said = joined("{}{}: {}", first, more, words or remark(worst))
        return choose(f"{worst.text}<0", worst.whole < 0, said, constant(""))


def read_row(
    strip: Strip,
    parameters: Parameters,
    sources: Mapping[str, str],
    typed: Mapping[str, Value],
    words: int = 0,
    *,
    training: bool = False,
) -> ReadRow:
    """Read the cells at `sources`, with room for texts of so many words.

    A row of `training` is not held against the counts and ranges, since it makes them.
    """
    tables, terms = parameters.tables, len(parameters.terms)
    clues = {
        each.name: read_cell(strip, parameters, each, sources[each.name], typed.get(each.name))
        for each in tables.inputs
    }
    cells = strip.take("states", max(1, len(parameters.features)))
    numbers = strip.take("numbers", len(parameters.numbers))
    quantities = {
        each.name: read_quantity(
            clues[each.name],
            numbers.between(i, i + 1),
            cells.between(terms + i, terms + i + 1),
            None if training else parameters.ranges.get(each.name),
        )
        for i, each in enumerate(parameters.numbers)
    }
    splits = {}
    for column, longest in _longest_grams(parameters).items():
        assert parameters.alphabet
        splits[column] = split_text(strip, parameters.alphabet, clues[column], words, longest > 1)

    states, documents = [], {}
    for place, term in enumerate(parameters.terms):
        match term:
            case Lookup():
                state = find_place(strip, tables, parameters.tallies[term.name], clues, quantities)
                if parameters.follows_data and not training and has_named_values(term):
                    state = _unless_emptied(step(strip, f"{term.name}: id", state))
            case Curve():
                state = _curve_state(term, quantities[term.name])
            case Words():
                documents[term.name] = look_up(strip, parameters, term, splits[term.column])
                state = documents[term.name].state(splits[term.column])
            case _:
                assert_never(term)
        states.append(cells.keep(place, state))
    states += [quantity.state for quantity in quantities.values()]
    lowest = min((state.whole for state in states), default=0)
    worst = step(strip, "worst state", Formula(f"MIN({cells})", lowest))
    return ReadRow(parameters, states, cells, quantities, numbers, documents, worst)


def has_named_values(term: Lookup) -> bool:
    """Whether the term's values are those that training saw, as a bin's are not."""
    return isinstance(term.index, Keys | DatePart)


def _longest_grams(parameters: Parameters) -> dict[str, int]:
    longest: dict[str, int] = {}
    for term in parameters.texts:
        longest[term.column] = max(longest.get(term.column, 1), *term.lengths)
    return longest


def _unless_emptied(id: Formula) -> Formula:
    """A value that no row of the Data sheet has any longer is unseen."""
    seen = f"IF(SUM(INDEX(counts,{id.text},0))>0,{id.text},{State.UNSEEN:d})"
    return Formula(f"IF({id.text}>0,{seen},{id.text})", id.result)


def _curve_state(term: Curve, quantity: Quantity) -> Formula:
    x, used = quantity.x.text, f"{State.USED:d}"
    if term.family.of_counts:
        used = f"IF({x}=INT(ABS({x})),{used},{State.NOT_A_COUNT:d})"
    return Formula(f"IF({quantity.known.text},{used},0)", quantity.known.whole)
