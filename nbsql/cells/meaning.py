"""Decide from its survey what a column holds: numbers, codes, ticks, dates or words."""

import re
import unicodedata
from dataclasses import dataclass, replace

from nbsql.cells import cleaning
from nbsql.cells.column import SourceColumn
from nbsql.cells.profile import GAPS, MANY_WORDS, SPACES, ColumnProfile, Markers
from nbsql.engine.scratch import Scratch
from nbsql.model.formats import USUAL_MISSING, ColumnFormat, FormatKind

_ANSWERS = {"YES", "NO", "TRUE", "FALSE"}
DASHES = {"-", "–", "—"}
_NO_NUMBER = "is not a number. Correct it, or name it with --missing."
_NO_DATE = "is not a date. Write it as 2024-01-31, or name it with --missing."
_SUBDIVISION = re.compile(r"\d\d?[a-dA-D]")
_MOSTLY = 0.8
_FEW_WORDS = 3
_FEW_NUMBERS = 10


@dataclass(frozen=True)
class Meaning:
    column_format: ColumnFormat
    sql: str
    note: str | None = None
    gaps: tuple[str, ...] | None = None
    """If `sql` does no more than make some spellings NULL, those."""


def text_kind(scratch: Scratch, column: SourceColumn, cells: ColumnProfile) -> FormatKind:
    """What a column of text holds. Numbers with a few words among them are refused."""
    present, numbers, words = cells.present, cells.numbers, cells.words
    if column.must_be_number:
        _refuse_any(scratch, column, words.without("measure"), _NO_NUMBER)
        return "number"
    if column.trained and (column.role != "date" or column.trained.kind == "date"):
        return column.trained.kind
    dates = cells.of("date").n >= _MOSTLY * present.n
    if column.role == "date":
        _refuse_any(
            scratch, column, ColumnProfile(()) if dates else present.without("date"), _NO_DATE
        )
        return "date"
    if column.role == "text" or column.is_declared_category or not present.n:
        return "text"
    if is_tick(column, cells):
        return "tick"
    if present.n == cells.of("boolean").n:
        return "boolean"
    if column.role:
        return "number" if _are_numbered_labels(cells) else "text"
    if dates:
        return "date"
    if _are_measures(cells):
        _refuse_any(scratch, column, words.without("measure"), _NO_NUMBER)
        return "number"
    if not numbers.n or are_codes(cells):
        return "text"
    if words.n and _are_stray_words(cells):
        raise column.refusal(
            scratch,
            words.examples,
            f"is not a number, though {numbers.n:,} of its {present.n:,} values are. Correct it, "
            "name it with --missing, or pass the column to --categorical or --exclude.",
        )
    return "text" if words.n else "number"


def _refuse_any(scratch: Scratch, column: SourceColumn, odd: ColumnProfile, problem: str) -> None:
    if odd.n:
        raise column.refusal(scratch, odd.examples, problem)


def is_tick(column: SourceColumn, cells: ColumnProfile) -> bool:
    """Whether there are blanks and one thing besides: a mark, an option's text, 1 or the name."""
    spellings = {spelling.lower() for spelling in cells.present.spellings}
    if not cells.of("blank").n or len(spellings) != 1:
        return False
    numbers = {"1", "1.0", column.name.rpartition(": ")[2]}
    return not cells.of("number", "digits", "date").n or spellings <= numbers


def _are_numbered_labels(cells: ColumnProfile) -> bool:
    """Whether classes or categories lose no spelling by being numbers."""
    forms = cells.present.forms
    if not cells.are_plain("number") or any(form.doubt for form in forms):
        return False
    # Many fractions are amounts: as numbers, they can be refused as a target.
    return all(form.whole_under for form in forms) or cells.present.distinct > _FEW_NUMBERS


def _are_measures(cells: ColumnProfile) -> bool:
    """Whether all carry one unit; or so many different ones do that the others are slips."""
    measures = cells.of("measure")
    share = measures.in_unit(measures.unit).n / cells.present.n
    if measures.distinct > _FEW_NUMBERS:
        return share >= _MOSTLY
    # A few that recur, and are written as one word, are names: 5a and 6a, 2wd and 4wd.
    are_names = 2 * measures.distinct <= measures.n and all(map(str.isalnum, measures.spellings))
    return share == 1 and not are_names


def are_codes(cells: ColumnProfile) -> bool:
    """Whether the digits are labels: some have leading zeros, or stand among `C536379`s."""
    bare = all(form.plain and not form.mark + form.doubt for form in cells.of("number").forms)
    serials = cells.of("serial").distinct
    return bare and (cells.of("digits").n > 0 or 2 * serials > max(cells.words.distinct, 2))


def _are_stray_words(cells: ColumnProfile) -> bool:
    numbers, words = cells.numbers, cells.words
    few = numbers.distinct <= _FEW_NUMBERS
    if few and words.n == cells.of("band").n:
        return False  # A scale such as 0, 1, 2, 3+.
    whole = all(form.whole_under for form in numbers.forms)
    if few and whole and all(map(_SUBDIVISION.fullmatch, words.without("band", "code").spellings)):
        return False  # Decks 1 to 4, A and B, or stages 1, 2, 3a and 3b.
    varied = not few or 2 * numbers.distinct > numbers.n > words.n
    return numbers.n >= _MOSTLY * cells.present.n or (varied and words.distinct <= _FEW_WORDS)


def label_meaning(
    column: SourceColumn, cells: ColumnProfile, column_format: ColumnFormat, *, usual: bool
) -> Meaning:
    """The meaning of ticks, booleans or words. `usual` says that no markers were given."""
    name, text, gaps = repr(column.name), column.text, cells.gaps.examples
    if column_format.kind == "tick":
        sql = cleaning.as_tick(text, cells.of("blank").examples, cells.of("missing").examples)
        return Meaning(
            column_format, sql, f"Read {name} as a tick column, in which a blank is a value."
        )
    if column_format.kind == "boolean" and cells.present.n == cells.of("boolean").n:
        return Meaning(column_format, cleaning.without(f"contains(lower({text}), 't')", text, gaps))
    if column_format.kind in ("boolean", "number"):
        return Meaning(column_format, f"_nb_read_label({text}, {column.input(column_format)})")
    note = _note(column, cells)
    if usual:
        column_format = replace(column_format, missing=usual_markers(column, cells))
        spelt = cells.of("missing", "word").examples
        gaps = cells.of("blank").examples + [
            each for each in spelt if each.strip(SPACES) in (*GAPS, *column_format.missing)
        ]
        if "NA" not in column_format.missing:
            note = f"Kept NA in {name} as a code. If it marks a gap, pass --missing NA."
        elif dashes := sorted(DASHES.intersection(column_format.missing)):
            note = f"Took {dashes[0]!r} in {name} for no class. If it is one, pass --missing NA."
    return Meaning(column_format, cleaning.without(column.cell, text, gaps), note, tuple(gaps))


def usual_markers(column: SourceColumn, cells: ColumnProfile) -> Markers:
    """What marks a gap in a column of words, which was surveyed under the usual markers."""
    if _is_na_a_code(cells):
        return tuple(marker for marker in USUAL_MISSING if marker != "NA")
    return (*USUAL_MISSING, *(_dashes_among_words(cells) if column.role == "target" else ()))


def _note(column: SourceColumn, cells: ColumnProfile) -> str | None:
    name = repr(column.name)
    if column.role is None and 2 * cells.numbers.n > cells.present.n:
        example = min(cells.words.examples or cells.of("digits").examples or ["?"])
        return f"Read {name} as codes, not as numbers, since it holds {example!r}."
    if column.role != "text" and (pair := _lookalikes(cells)):
        return f"{pair[0]!r} and {pair[1]!r} in {name} are counted apart. Check for a typing slip."
    return None


def _lookalikes(cells: ColumnProfile) -> tuple[str, str] | None:
    """Two categories that differ only by a last period, inner spaces, or the form of a letter."""
    seen: dict[str, str] = {}
    spellings = cells.words.spellings
    for spelling in sorted(spellings) if len(spellings) <= MANY_WORDS else ():
        value = unicodedata.normalize("NFC", spelling)
        loose = " ".join(unicodedata.normalize("NFKC", value).lower().replace("’", "'").split())
        other = seen.setdefault(loose.removesuffix("."), value)
        if other.lower() != value.lower():
            return other, value
    return None


def _is_na_a_code(cells: ColumnProfile) -> bool:
    """Among EU and NC1 it is. Among Y and N, A1 and B2, or YES and NO, it is not."""
    if "NA" not in cells.gaps.spellings or cells.of("code").n < cells.present.n:
        return False
    return any(re.match("[A-Z]{2}", code) for code in cells.present.spellings - _ANSWERS)


def _dashes_among_words(cells: ColumnProfile) -> list[str]:
    """The dashes that stand for no class. Beside `+`, or as one of two classes, a dash is one."""
    spellings = cells.present.spellings
    others = spellings - DASHES
    are_words = len(others) > 1 and all(any(map(str.isalnum, each)) for each in others)
    return sorted(spellings & DASHES) if are_words else []
