"""A row's calculation, line by line: the prior, any offset, and each term's factors."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, assert_never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbsql.cells.apply import as_text, distinct_cells, is_number
from nbsql.engine.arrays import Floats, Indexes, strings, to_arrow
from nbsql.engine.hashing import NOT_FOUND
from nbsql.model.bayes import log, log_curve, powered
from nbsql.model.derived import DerivedTables
from nbsql.model.terms import Curve, Lookup, Term, Words
from nbsql.scoring.encoding import MISSING, Encoded
from nbsql.scoring.text import Tokens

Status = Literal["prior", "offset", "used", "outside", "missing", "unseen"]

# Under `bernoulli`, a vocabulary of up to this many words gives each absent word its own line.
SMALL_VOCABULARY = 20


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    """One line of a row's calculation, across the classes."""

    term: Term | None
    """None for the prior and the offset."""
    status: Status
    value: str | None
    """The category, bin, number or word, for a reader. If it was skipped, the cell as given."""
    logs: Floats
    """The log of its factor, which is `likelihood ** power`. 0 if it was skipped."""
    likelihood: Floats | None = None
    """None if it was skipped. For an absent word it is 1 less the word's probability, and for a
    word's letters the product of their runs' probabilities."""
    power: float = 1
    """The term's power. For a word, times its uses and, under `damped`, over the root of the
    number of known tokens."""
    code: int | None = None
    """Its row in the term's tables. A line for several runs of letters or absent words has none."""
    numbers: tuple[float, ...] = ()
    """For a Curve or Lookup, what each column of numbers that it reads holds; NaN if missing."""
    times: int = 1
    """How often a word counts."""
    absent: bool = False
    """The evidence is that the text lacks this word, or these words."""


@dataclass(frozen=True, eq=False)
class Steps:
    """One term's lines for a batch: row `rows[i]` has the line `distinct[which[i]]`."""

    rows: Indexes
    which: Indexes
    distinct: Sequence[Step]


def explain(
    tables: DerivedTables, encoded: Encoded, log_factors: Mapping[Term, Callable[[Encoded], Floats]]
) -> list[Steps]:
    """A batch's lines: the prior, any offset, and then each term's."""
    classes, rows = tables.classes, np.arange(encoded.size)
    opening = [Step(None, "prior", None, log(classes.priors), classes.priors)]
    if classes.offsets is not None:
        opening.append(Step(None, "offset", None, log(classes.offsets), classes.offsets))
    found = [Steps(rows, np.zeros_like(rows), [step]) for step in opening]
    for term, log_factor in log_factors.items():
        match term:
            case Lookup():
                found.append(_lookup_steps(term, encoded, log_factor(encoded)))
            case Curve():
                found.append(_curve_steps(term, encoded, log_factor(encoded)))
            case Words():
                found.append(_text_steps(encoded.tokens[term]))
            case _:
                assert_never(term)
    return found


def by_row(parts: Sequence[Steps], size: int) -> list[list[Step]]:
    """The lines of each of `size` rows."""
    lines: list[list[Step]] = [[] for _ in range(size)]
    for steps in parts:
        for row, which in zip(steps.rows.tolist(), steps.which.tolist(), strict=True):
            lines[row].append(steps.distinct[which])
    return lines


def as_lists(parts: Sequence[Steps], labels: pa.Array, size: int) -> pa.ListArray:
    """For each row, class by class, its `class, feature, value, status, factor, log_factor`."""
    steps, width = [step for part in parts for step in part.distinct], len(labels)
    starts = np.cumsum([0, *(len(part.distinct) for part in parts[:-1])])
    which = np.concatenate([part.which + at for part, at in zip(parts, starts, strict=True)])
    rows = np.concatenate([part.rows for part in parts])
    line, label = np.divmod(np.arange(len(rows) * width), width)
    order = np.argsort(rows[line] * width + label, kind="stable")
    which, label = which[line[order]], label[order]
    logs = np.array([step.logs for step in steps])[which, label]
    texts = {
        "feature": [step.term and step.term.name for step in steps],
        "value": [step.value for step in steps],
        "status": [step.status for step in steps],
    }
    fields = {
        "class": labels.take(label),
        **{name: pa.array(each, pa.large_string()).take(which) for name, each in texts.items()},
        "factor": pa.array(np.exp(logs)),
        "log_factor": pa.array(logs),
    }
    ends = np.cumsum([0, *np.bincount(rows, minlength=size) * width])
    return pa.ListArray.from_arrays(ends, pa.StructArray.from_arrays(fields.values(), fields))


def _lookup_steps(term: Lookup, encoded: Encoded, logs: Floats) -> Steps:
    codes = encoded.codes[term.index]
    numbers = [encoded.numbers[name] for name in term.columns if name in encoded.numbers]
    # A line that is skipped shows the cells as they were given.
    given: list[list[str | None]] = []
    differences: list[Floats | Indexes] = [codes, *numbers]
    for name in term.columns if (codes < 0).any() else ():
        distinct, which = distinct_cells(encoded.cells.get(name, pa.nulls(encoded.size)))
        given.append(spelt(distinct).take(to_arrow(which)).to_pylist())
        differences.append(which)

    def step(row: int) -> Step:
        if (code := int(codes[row])) < 0:
            cells = [each[row] for each in given]
            shown = " × ".join(cell or "" for cell in cells) if set(cells) != {None} else None
            return Step(term, "missing" if code == MISSING else "unseen", shown, logs[row])
        status = _status(term, encoded, row)
        value, likelihood = term.values[code], term.probability[code]
        own = tuple(float(x[row]) for x in numbers)
        return Step(term, status, value, logs[row], likelihood, term.power, code, own)

    first, which = _distinct_rows(differences)
    return Steps(np.arange(encoded.size), which, [step(row) for row in first])


def _curve_steps(term: Curve, encoded: Encoded, logs: Floats) -> Steps:
    numbers = encoded.numbers[term.name]
    first, which = _distinct_rows([numbers])
    x = numbers[first]
    densities = np.exp(log_curve(x, term))

    def step(row: int, number: float, value: str | None, density: Floats) -> Step:
        if value is None:
            return Step(term, "missing", None, logs[row])
        status = _status(term, encoded, row)
        return Step(term, status, value, logs[row], density, term.power, numbers=(number,))

    steps = map(step, first, x.tolist(), spelt_numbers(x).to_pylist(), densities)
    return Steps(np.arange(len(numbers)), which, list(steps))


def _status(term: Term, encoded: Encoded, row: int) -> Status:
    far = (encoded.outside[name][row] for name in term.columns if name in encoded.outside)
    return "outside" if any(far) else "used"


def _text_steps(tokens: Tokens) -> Steps:
    """One line for each distinct word and then each pair. Letters are gathered under their word."""
    term, documents, counting = tokens.term, tokens.documents, tokens.counting()
    order = np.argsort(tokens.phrases & 1, kind="stable")
    # Of each text: its phrases, and the codes that count for each. A repeat may have none.
    phrases: list[dict[str, list[int]]] = [defaultdict(list) for _ in documents.missing]
    known: set[str] = set()
    columns = (each[order].tolist() for each in (tokens.texts, tokens.codes, counting))
    distinct, which = documents.spell(tokens.phrases[order])
    spellings = map(distinct.to_pylist().__getitem__, which.tolist())
    for phrase, text, code, counts in zip(spellings, *columns, strict=True):
        phrases[text][phrase] += [code] * counts
        if code != NOT_FOUND:
            known.add(phrase)
    powers = tokens.powers(tokens.texts[counting]).tolist()
    missing = Step(term, "missing", None, np.zeros(term.n.shape[1]))
    lines = [
        [missing] if is_missing else list(_word_steps(term, own, known, power))
        for is_missing, own, power in zip(documents.missing, phrases, powers, strict=True)
    ]
    texts = np.arange(len(lines)).repeat(np.array([len(own) for own in lines], int))
    return Steps(*documents.by_row(texts), [step for own in lines for step in own])


def _word_steps(
    term: Words, phrases: Mapping[str, list[int]], known: set[str], power: float
) -> Iterator[Step]:
    """One text's lines. Under `bernoulli`, those for the words that it lacks come last."""
    for phrase, codes in phrases.items():
        if phrase not in known:
            yield Step(term, "unseen", phrase, np.zeros(term.n.shape[1]))
        elif term.letters:
            logs = log(term.probability[codes]).sum(axis=0)
            yield Step(term, "used", phrase, powered(logs, power), np.exp(logs), power)
        else:
            p, times = term.probability[codes[0]], len(codes)
            logs = powered(log(p), power * times)
            yield Step(term, "used", phrase, logs, p, power * times, codes[0], times=times)
    if term.rule != "bernoulli":
        return
    absent = np.delete(
        np.arange(len(term.words)), [code for own in phrases.values() for code in own]
    )
    logs = log(1 - term.probability[absent])
    noun = "runs of letters" if term.letters else "words"
    lines: list[tuple[str, Floats, int | None]] = [
        (f"({len(absent):,} absent {noun})", logs.sum(axis=0), None)
    ]
    if len(term.words) <= SMALL_VOCABULARY and not term.letters:
        each = zip(absent.tolist(), logs, strict=True)
        lines = [(f"{term.words[code]} (absent)", own, code) for code, own in each]
    for value, own, code in lines:
        yield Step(term, "used", value, powered(own, power), np.exp(own), power, code, absent=True)


def _distinct_rows(parts: Sequence[Floats | Indexes]) -> tuple[list[int], Indexes]:
    """The first row with each combination of these values, and which of those each row is like."""
    which = np.zeros(len(parts[0]), np.intp)
    if len(which) < 2:
        return which.tolist(), which
    for part in parts:
        own = np.unique(part, return_inverse=True)[1]
        _, first, which = np.unique(which * len(own) + own, return_index=True, return_inverse=True)
    return first.tolist(), which


def spelt(cells: pa.Array) -> pa.Array:
    """Cells for a reader, as large strings."""
    is_plain = is_number(cells.type) or pa.types.is_boolean(cells.type)
    texts = cells if is_plain else pc.utf8_trim_whitespace(as_text(cells))
    return texts.cast(pa.large_string())


def spelt_numbers(x: Floats) -> pa.Array:
    """Numbers in their shortest form, which Arrow would give an exponent from 1e10 up."""
    texts, large = spelt(to_arrow(x, np.isnan(x))), np.abs(x) >= 1e10
    if not large.any():
        return texts
    in_full = strings(repr(each).removesuffix(".0") for each in x[large].tolist())
    return pc.replace_with_mask(texts, to_arrow(large), in_full)
