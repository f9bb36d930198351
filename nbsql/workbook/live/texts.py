"""Formulas that split a text into words, find them in the vocabulary and add up their logs."""

import string
from dataclasses import dataclass
from itertools import pairwise

from nbsql.core.terms import Words
from nbsql.workbook.formulas import masked_log, smoothed
from nbsql.workbook.grid import Formula, Value
from nbsql.workbook.live import matching
from nbsql.workbook.live.alphabet import Alphabet
from nbsql.workbook.live.matching import State
from nbsql.workbook.live.parameters import Parameters
from nbsql.workbook.live.strip import Cells, Strip, add
from nbsql.workbook.live.tallies import Tally

# How many different separators beyond ASCII one text may have; each takes a cell to remove.
_SWEEPS = 12
_PUNCTUATION = str.maketrans(string.punctuation, " " * len(string.punctuation))


@dataclass(frozen=True, eq=False)
class Document:
    state: Formula
    ids: Cells
    """Per word, its id or state. Unless every use counts, a repeat is MISSING."""
    found: tuple[int, ...]
    """The stored results of `ids`."""


def read_text(
    strip: Strip, parameters: Parameters, term: Words, source: str, cell: Value, room: int
) -> Document:
    """Read a text of up to `room` words."""
    assert parameters.alphabet
    settings, name = parameters.tables.settings, term.name
    tally, spelling = parameters.tallies.features[name], matching.squeezed(cell)
    text = add(
        strip, f"{name}: text", Formula(matching.squeeze(matching.as_text(source)), spelling)
    )
    spaced, words = _separate(strip, name, parameters.alphabet, text, spelling)

    size: int = len(words) if len(words) <= room else State.TOO_LONG
    if not parameters.alphabet.spells(words):
        size = State.UNSPLITTABLE
    strange = f'SUMPRODUCT(--ISERROR(FIND({_characters(spaced)}," "&letters)))>0'
    gaps = f'LEN({spaced})-LEN(SUBSTITUTE({spaced}," ",""))-1'
    counting = f"IF({strange},{State.UNSPLITTABLE:d},IF({gaps}>{room},{State.TOO_LONG:d},{gaps}))"
    counting = f'IFERROR(IF({spaced}="  ",0,{counting}),{State.UNREADABLE:d})'
    count = add(strip, f"{name}: word count", Formula(counting, int(size)))

    singles = (words if size > 0 else []) + [""] * (room - max(size, 0))
    grams = [Formula(_word(spaced, count, place), word) for place, word in enumerate(singles, 1)]
    cells = strip.take(f"{name}: words", room if settings.ngrams == 1 else 2 * room - 1)
    if settings.ngrams == 2:
        grams += [
            Formula(f'IF({cells[i + 1]}="","",{cells[i]}&" "&{cells[i + 1]})', b and f"{a} {b}")
            for i, (a, b) in enumerate(pairwise(singles))
        ]
    cells.fill(grams)
    ids, found = _look_up(strip, tally, cells, grams, settings.text_model != "multinomial")

    used = f"IF(MIN({ids})={State.LEFT_OUT:d},{State.LEFT_OUT:d},{State.USED:d})"
    state = f"IF({count}<0,{count},IF({matching.is_missing(text)},{State.MISSING:d},{used}))"
    result = State.LEFT_OUT if State.LEFT_OUT in found else State.USED
    if spelling in matching.MISSING:
        result = State.MISSING
    return Document(Formula(state, int(size if size < 0 else result)), ids, found)


def present_log(parameters: Parameters, term: Words, ids: Cells, label: int) -> str:
    """The sum of ln p over the known words of a text."""
    return masked_log(_probabilities(parameters, term, ids, label), str(ids))


def absent_log(parameters: Parameters, term: Words, ids: Cells, label: int) -> str:
    """The sum of ln(1 − p) over the rest of the vocabulary: over all of it, less those present."""
    p, absence = _probabilities(parameters, term, ids, label), parameters.absences[term.name]
    present = masked_log(f"(1-{p}+({p}=1))", str(ids))
    possible = f"{absence.certain[label]}=SUMPRODUCT(({ids}>0)*({p}=1))"
    return f"{absence.logs[label]}-{present}+LN(IF({possible},1,0))"


def text_log(parameters: Parameters, term: Words, ids: Cells, label: int, state: str) -> str:
    log = present_log(parameters, term, ids, label)
    if term.name in parameters.absences:
        log += "+" + absent_log(parameters, term, ids, label)
    return f"IF({state}>0,{log},0)"


def _probabilities(parameters: Parameters, term: Words, ids: Cells, label: int) -> str:
    column = parameters.column(term)
    counts = parameters.tallies.gather(str(ids), label)
    return smoothed(counts, parameters.totals[label][column], parameters.outcomes[column])


def _places(text: str) -> str:
    return f"ROW(Working!$A$1:INDEX(Working!$A:$A,LEN({text})))"


def _characters(text: str) -> str:
    return f"MID({text},{_places(text)},1)"


def _separate(
    strip: Strip, name: str, alphabet: Alphabet, text: str, spelling: str
) -> tuple[str, list[str]]:
    """A cell with the text in lower case and one space on each side of every word; the words."""
    cells = strip.take(f"{name}: separated", _SWEEPS + 2)
    plain = matching.without(matching.lower(text), string.punctuation)
    result = " "
    if spelling not in matching.MISSING:
        result += matching.lowered(spelling).translate(_PUNCTUATION)
    before = text
    now = cells.put(0, Formula(f'" "&IF({matching.is_missing(text)},"",{plain})', result))
    for sweep in range(1, _SWEEPS + 1):
        # Blank out the last separator wherever it occurs. With none left, place 1 is a space.
        places = f"ISNUMBER(FIND({_characters(now)},separators))*{_places(now)}"
        swept = f'SUBSTITUTE({now},MID({now},MAX(1,SUMPRODUCT(MAX({places}))),1)," ")'
        result = result.replace(alphabet.last_separator(result) or " ", " ")
        formula = Formula(f"IF(EXACT({now},{before}),{now},{swept})", result)
        before, now = now, cells.put(sweep, formula)
    words = [word for word in result.split(" ") if word]
    return cells.put(_SWEEPS + 1, Formula(f'" "&TRIM({now})&" "', f" {' '.join(words)} ")), words


def _word(spaced: str, count: str, place: int) -> str:
    before, after = (f'FIND("|",SUBSTITUTE({spaced}," ","|",{n}))' for n in (place, place + 1))
    return f'IF({count}<{place},"",MID({spaced},{before}+1,{after}-{before}-1))'


def _look_up(
    strip: Strip, tally: Tally, cells: Cells, grams: list[Formula], once: bool
) -> tuple[Cells, tuple[int, ...]]:
    ids = strip.take(f"{tally.term.name}: ids", cells.size)
    keys, key_ids, unknown = *tally.names, int(tally.unknown)
    found: list[int] = []
    seen = {""}
    for place, gram in enumerate(grams):
        word = cells[place]
        # MATCH is quick, but takes ß for ss and fails past 255 characters, so EXACT has the say.
        match, every = f"MATCH({word},{keys},0)", f"EXACT({keys},{word})"
        quick = f"IF(EXACT(INDEX({keys},{match}),{word}),INDEX({key_ids},{match}),NA())"
        slow = f"SUMPRODUCT({every}*({key_ids}-({unknown})))+({unknown})"
        unlisted = f"AND(LEN({word})<256,ISNA({match}))"
        search = f"IFERROR({quick},IF({unlisted},{unknown},{slow}))"
        if once and place:
            search = f"IF(SUMPRODUCT(--EXACT({cells.between(0, place)},{word}))>0,0,{search})"
        spelling = str(gram.result)
        found.append(0 if spelling in seen else tally.keys.get(spelling, unknown))
        ids.put(place, Formula(f'IF({word}="",0,{search})', found[-1]))
        if once:
            seen.add(spelling)
    return ids, tuple(found)
