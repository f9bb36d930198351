"""Decide from its survey what a column holds: numbers, codes, ticks, dates or words."""

import unicodedata
from dataclasses import dataclass, replace

from nbsql.core.readings import USUAL_MISSING, Reading, ReadingKind
from nbsql.files import cleaning
from nbsql.files.column import Column
from nbsql.files.scratch import Scratch
from nbsql.files.shapes import Survey

_TICKS = {"x", "✓", "✔", "✔️", "☑", "✅", "√", "y", "yes", "true", "1"}
_ANSWERS = {"YES", "NO", "TRUE", "FALSE"}
_MOSTLY = 0.8
_FEW_WORDS = 3
_FEW_NUMBERS = 10


@dataclass(frozen=True)
class Meaning:
    reading: Reading
    sql: str
    note: str | None = None


def text_kind(scratch: Scratch, column: Column, cells: Survey) -> ReadingKind:
    """What a column of text holds. Numbers with a few words among them are refused."""
    present, numbers, words = cells.present, cells.numbers, cells.words
    if column.must_be_number:
        if words.n:
            problem = "is not a number. Correct it, or name it with --missing."
            raise column.refusal(scratch, words.examples, problem)
        return "number"
    booleans = cells.complete and present.n == cells.of("boolean").n
    if column.trained:
        kind = column.trained.kind
        misfit = (kind == "number" and words.n) or (kind == "boolean" and not booleans)
        return "text" if misfit else kind
    if column.role == "text" or not present.n:
        return "text"
    if is_tick(cells):
        return "tick"
    if booleans:
        return "boolean"
    if column.role:
        return "number" if _are_numbered_labels(column, cells) else "text"
    if cells.of("date").n >= _MOSTLY * present.n:
        return "date"
    if not numbers.n or _are_codes(cells):
        return "text"
    if not words.n:
        return "number"
    if _are_stray_words(cells):
        raise column.refusal(
            scratch,
            words.examples,
            f"is not a number, though {numbers.n:,} of its {present.n:,} values are. Correct it, "
            "name it with --missing, or pass the column to --categorical or --exclude.",
        )
    return "text"


def is_tick(cells: Survey) -> bool:
    spellings = {example.strip().lower() for example in cells.present.examples}
    return cells.of("blank").n > 0 and len(spellings) == 1 and spellings <= _TICKS


def _are_numbered_labels(column: Column, cells: Survey) -> bool:
    """Whether classes or categories lose no spelling by being numbers."""
    groups = cells.present.groups
    if not all(group.shape == "number" and group.plain and not group.doubt for group in groups):
        return False
    # Many fractions are amounts: as numbers, they can be refused as a target.
    return all(group.whole_under for group in groups) or cells.distinct > _FEW_NUMBERS


def _are_codes(cells: Survey) -> bool:
    """Whether the digits are labels: some have leading zeros, or stand among `C536379`s."""
    groups = cells.of("number").groups
    bare = all(group.plain and not group.mark and not group.doubt for group in groups)
    serials = cells.of("serial").distinct
    return bare and (cells.of("digits").n > 0 or 2 * serials > max(cells.words.distinct, 2))


def _are_stray_words(cells: Survey) -> bool:
    numbers, words = cells.numbers, cells.words
    if numbers.distinct <= _FEW_NUMBERS and words.n == cells.of("band").n:
        return False  # A scale such as 0, 1, 2, 3+.
    varied = numbers.distinct > _FEW_NUMBERS or 2 * numbers.distinct > numbers.n > words.n
    return numbers.n >= _MOSTLY * cells.present.n or (varied and words.distinct <= _FEW_WORDS)


def text_meaning(column: Column, cells: Survey, reading: Reading, *, usual: bool) -> Meaning:
    """The meaning of a text column that is not numbers. `usual` says that no markers were given."""
    name, text = repr(column.name), column.text
    note = None
    if reading.kind == "tick":
        note = f"Read {name} as a tick column, in which a blank is a value."
        return Meaning(reading, cleaning.as_tick(column.cell, reading.missing), note)
    if usual and reading.kind == "text" and _is_na_a_code(cells):
        reading = replace(reading, missing=tuple(each for each in USUAL_MISSING if each != "NA"))
        if cells.of("NA").n:
            note = f"Kept NA in {name} as a code. If it marks a gap, pass --missing NA."
    elif column.role is None and reading.kind == "text" and 2 * cells.numbers.n > cells.present.n:
        example = (cells.words.examples or cells.of("digits").examples or ["?"])[0]
        note = f"Read {name} as codes, not as numbers, since it holds {example!r}."
    elif column.role != "text" and (pair := _lookalikes(cells)):
        note = f"{pair[0]!r} and {pair[1]!r} in {name} are counted apart. Check for a typing slip."
    if reading.kind == "date":
        return Meaning(reading, cleaning.as_date(text))
    value = cleaning.as_boolean(text) if reading.kind == "boolean" else column.cell
    if not cells.complete or cells.of("blank", "missing", "NA").examples:
        value = cleaning.unless(cleaning.is_missing(text, reading.missing), value)
    return Meaning(reading, value, note)


def _lookalikes(cells: Survey) -> tuple[str, str] | None:
    """Two categories that differ only by a last period, inner spaces, or the form of a letter."""
    seen: dict[str, str] = {}
    for example in cells.words.examples if cells.complete else ():
        value = unicodedata.normalize("NFC", example.strip())
        loose = " ".join(unicodedata.normalize("NFKC", value).lower().replace("’", "'").split())
        other = seen.setdefault(loose.removesuffix("."), value)
        if other.lower() != value.lower():
            return other, value
    return None


def _is_na_a_code(cells: Survey) -> bool:
    """Among EU and APAC it is. Among Y and N, or YES and NO, it is not."""
    codes = {example.strip() for example in cells.of("code").examples} - _ANSWERS
    if not cells.of("NA").n and cells.complete:
        return False
    only_codes = cells.of("code").n == cells.present.n
    return only_codes and (cells.present.distinct > 26 or any(len(code) > 1 for code in codes))
