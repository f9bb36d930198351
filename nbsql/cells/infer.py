"""Infer each column's format: from its type if it has one, and otherwise from its cells."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from nbsql.cells import convert
from nbsql.cells.convert import MOSTLY, Conversion
from nbsql.cells.profile import MANY_WORDS, ColumnProfile, Markers, encoded_batches, profile_columns
from nbsql.cells.source import ReadOptions, SourceColumn, is_among
from nbsql.engine.arrays import strings
from nbsql.engine.quoting import literal
from nbsql.engine.scratch import Scratch
from nbsql.errors import FileError
from nbsql.model.formats import BLANK, GAPS, SPACES, USUAL_MISSING, ColumnFormat, FormatKind

Profiles = dict[int, ColumnProfile]
"""By the column's position."""

_ANSWERS = {"YES", "NO", "TRUE", "FALSE"}
_DASHES = {"-", "–", "—"}
_NO_NUMBER = "is not a number. Correct it, or name it with --missing."
_NO_DATE = "is not a date. Write it as 2024-01-31, or name it with --missing."
_SUBDIVISION = re.compile(r"\d\d?[a-dA-D]")
_ORDINAL = re.compile(r"\d+\.\D+")
_ZIP_PLUS_4 = re.compile(r"\d{5}-\d{4}")
_FEW_WORDS = 3
_FEW_NUMBERS = 10


def infer_formats(
    scratch: Scratch, given: Sequence[SourceColumn], options: ReadOptions
) -> tuple[list[Conversion], str | None]:
    """Return each column's format with the SQL that applies it, and the decimal mark they share."""
    if not given:
        return [], options.decimal
    columns = [_reopened(column, options) for column in given]
    profiles = _profiles(scratch, columns, options)
    found = {
        column.position: _text_format(scratch, column, profiles[column.position], options)
        for column in columns
        if column.position in profiles
    }
    numbers = [profiles[position] for position in found if found[position].kind == "number"]
    shared = convert.shared_mark(columns[0].source, numbers)
    conversions, amounts = [], []
    for column in columns:
        cells = profiles.get(column.position)
        if cells is None:
            read = convert.convert_typed(column, _markers(column, options))
        else:
            read = _convert_text(scratch, column, cells, found[column.position], options, shared)
        if read.column_format.kind == "number" and (column.must_be_number or not column.trained):
            amounts.append((column, cells, read))
        conversions.append(read)
    convert.check_units(scratch, amounts)
    merged = [
        replace(read, column_format=_merged_format(column, profiles, read.column_format, options))
        for column, read in zip(given, conversions, strict=True)
    ]
    return merged, options.decimal or shared


def _markers(column: SourceColumn, options: ReadOptions) -> Markers:
    if options.missing is not None:
        return options.missing
    if column.trained:
        return column.trained.missing
    # Where the categories were declared, `NA` is meant.
    return () if column.is_declared_category and not column.must_be_number else USUAL_MISSING


def _profiles(scratch: Scratch, columns: Sequence[SourceColumn], options: ReadOptions) -> Profiles:
    """Return the profile of each column that is read by its cells."""
    texts = [column for column in columns if column.is_text]
    typed = [column for column in columns if not column.is_text and _may_be_ticks(column)]
    found = {}
    for chosen in filter(None, (texts, typed)):
        markers = [_markers(column, options) for column in chosen]
        profiles = profile_columns(_batches(scratch, chosen), markers)
        for column, cells in zip(chosen, profiles, strict=True):
            if column.is_text or column.trained or _is_tick(column, cells):
                found[column.position] = cells
    return found


def _may_be_ticks(column: SourceColumn) -> bool:
    """On a sheet, as in CSV, a 1 or a TRUE among blanks is a tick."""
    if column.trained:
        return column.trained.kind == "tick"
    source = column.source
    if source.sheet is None or source.arrays is None or column.must_be_number:
        return False
    return column.type in ("BIGINT", "BOOLEAN") and source.arrays[column.position].null_count > 0


def _batches(scratch: Scratch, columns: Sequence[SourceColumn]) -> Iterator[list[pa.Array]]:
    """Yield the columns as text: all at once if they are in memory, or else in bounded memory."""
    if any(column.known for column in columns):
        known = (column.known or () if column.trained is None else () for column in columns)
        yield [strings("" if value == BLANK else value for value in each) for each in known]
    arrays = columns[0].source.arrays
    if arrays is not None and columns[0].is_text:
        yield [arrays[column.position] for column in columns]
        return
    texts = ", ".join(f"{column.text} AS c{column.position}" for column in columns)
    yield from encoded_batches(scratch.con.sql(f"SELECT {texts} FROM {columns[0].raw}"))


# What a column of text holds.


def _text_format(
    scratch: Scratch, column: SourceColumn, cells: ColumnProfile, options: ReadOptions
) -> ColumnFormat:
    """Return a text column's kind and markers, and the format of its dates if they need one."""
    markers = _markers(column, options)
    if _are_durations(column, cells):
        return ColumnFormat("number", missing=markers, unit="day")
    is_open = column.role is None and not column.trained and not column.is_declared_category
    may_be_dates = is_open or column.role == "date"
    if may_be_dates and (named := convert.find_date_format(scratch, column, cells)):
        return ColumnFormat("date", missing=markers, date_format=named)
    return ColumnFormat(_text_kind(scratch, column, cells), missing=markers)


def _text_kind(scratch: Scratch, column: SourceColumn, cells: ColumnProfile) -> FormatKind:
    """Return what a column of text holds. Numbers with a few words among them are refused."""
    present, numbers, words = cells.present, cells.numbers, cells.words
    if column.must_be_number:
        _refuse_any(scratch, column, words.without("measure"), _NO_NUMBER)
        return "number"
    if column.trained and (column.role != "date" or column.trained.kind == "date"):
        return column.trained.kind
    dates = cells.of("date").n >= MOSTLY * present.n
    if column.role == "date":
        if not dates:
            _refuse_any(scratch, column, present.without("date"), _NO_DATE)
        return "date"
    if column.role == "text" or column.is_declared_category or not present.n:
        return "text"
    if _is_tick(column, cells):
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
    if not numbers.n or _are_codes(cells):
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


def _are_durations(column: SourceColumn, cells: ColumnProfile) -> bool:
    """Whether all are like 31:05:00. Cells like 7:05:00 alone count only in a numeric column."""
    times = cells.where(lambda form: form.type == "duration" or form.time == "alone")
    if not 0 < times.n == cells.present.n or (column.trained and column.trained.unit != "day"):
        return False
    is_open = column.role is None and not column.is_declared_category
    return column.must_be_number or (is_open and cells.of("duration").n > 0)


def _is_tick(column: SourceColumn, cells: ColumnProfile) -> bool:
    """Whether there are blanks and one thing besides: a mark, an option's text, 1 or the name."""
    spellings = {spelling.lower() for spelling in cells.present.spellings}
    if not cells.of("blank").n or len(spellings) != 1:
        return False
    numbers = {"1", "1.0", column.name.rpartition(": ")[2]}
    return not cells.of("number", "digits", "date").n or spellings <= numbers


def _are_numbered_labels(cells: ColumnProfile) -> bool:
    """Whether classes or categories can be read as numbers with no change of spelling."""
    forms = cells.present.forms
    if not cells.are_plain("number") or any(form.doubt for form in forms):
        return False
    # Many fractions are amounts: as numbers, they can be refused as a target.
    return all(form.whole_under for form in forms) or cells.present.distinct > _FEW_NUMBERS


def _are_measures(cells: ColumnProfile) -> bool:
    """Whether the cells are numbers in one unit: all of them, or most if there are many values."""
    measures = cells.of("measure")
    if all(map(_ORDINAL.fullmatch, measures.spellings)):
        return False  # 1. Etage and 2. Etage are labels.
    share = measures.in_unit(measures.unit).n / cells.present.n
    if measures.distinct > _FEW_NUMBERS:
        return share >= MOSTLY
    # A few that recur, and are written as one word, are names: 5a and 6a, 2wd and 4wd.
    are_names = 2 * measures.distinct <= measures.n and all(map(str.isalnum, measures.spellings))
    return share == 1 and not are_names


def _are_codes(cells: ColumnProfile) -> bool:
    """Whether the digits are labels: some have leading zeros, or are C536379 or 98101-1067."""
    bare = all(form.plain and not form.mark + form.doubt for form in cells.of("number").forms)
    serials = cells.of("serial").distinct
    has_zip = any(map(_ZIP_PLUS_4.fullmatch, cells.of("band").spellings))
    return bare and (
        cells.of("digits").n > 0 or has_zip or 2 * serials > max(cells.words.distinct, 2)
    )


def _are_stray_words(cells: ColumnProfile) -> bool:
    """Whether the words are mistakes in a column of numbers, rather than categories."""
    numbers, words = cells.numbers, cells.words
    few = numbers.distinct <= _FEW_NUMBERS
    if few and words.n == cells.of("band").n:
        return False  # A scale such as 0, 1, 2, 3+.
    whole = all(form.whole_under for form in numbers.forms)
    if few and whole and all(map(_SUBDIVISION.fullmatch, words.without("band", "code").spellings)):
        return False  # Decks 1 to 4, A and B, or stages 1, 2, 3a and 3b.
    varied = not few or 2 * numbers.distinct > numbers.n > words.n
    return numbers.n >= MOSTLY * cells.present.n or (varied and words.distinct <= _FEW_WORDS)


# The SQL that reads a column of text.


def _convert_text(
    scratch: Scratch,
    column: SourceColumn,
    cells: ColumnProfile,
    column_format: ColumnFormat,
    options: ReadOptions,
    shared: str | None,
) -> Conversion:
    if column_format.kind == "date":
        return convert.convert_dates(scratch, column, cells, column_format)
    if column_format.unit == "day":
        days = f"_nb_days(_nb_trimmed({column.text}))"
        gaps = cells.of("missing").examples
        return Conversion(column_format, convert.without(days, column.text, gaps))
    if column_format.kind == "number":
        if cells.are_plain("number") or column.must_be_number or not column.trained:
            mark = options.decimal
            return convert.convert_numbers(scratch, column, cells, column_format, mark, shared)
        column_format = replace(column.trained, missing=column_format.missing)
    usual = options.missing is None and not column.trained and not column.is_declared_category
    read = _convert_labels(column, cells, column_format, usual=usual)
    values = column.source.categories.get(column.position)
    if values and column_format.kind == "text":
        read = replace(read, sql=convert.as_enum(read.sql, values))
    return replace(read, column_format=column.noted or read.column_format)


def _convert_labels(
    column: SourceColumn, cells: ColumnProfile, column_format: ColumnFormat, *, usual: bool
) -> Conversion:
    """Return the conversion of ticks, booleans or words. `usual` means no markers were given."""
    name, text, gaps = repr(column.name), column.text, cells.gaps.examples
    if column_format.kind == "tick":
        # A marker becomes `?`, since NULL would be matched to the blank.
        blank = is_among(f"coalesce({text}, '')", ("", *cells.of("blank").examples))
        marked = is_among(text, ("?", *cells.of("missing").examples))
        sql = f"CASE WHEN {blank} THEN {literal(BLANK)} WHEN {marked} THEN '?' ELSE {text} END"
        return Conversion(
            column_format, sql, f"Read {name} as a tick column, in which a blank is a value."
        )
    if column_format.kind == "boolean" and cells.present.n == cells.of("boolean").n:
        return Conversion(
            column_format, convert.without(f"contains(lower({text}), 't')", text, gaps)
        )
    if column_format.kind in ("boolean", "number"):
        return Conversion(column_format, f"_nb_read_label({text}, {column.input(column_format)})")
    note = _note(column, cells)
    if usual:
        column_format = replace(column_format, missing=_usual_markers(column, cells))
        spelt = cells.of("missing", "word").examples
        gaps = cells.of("blank").examples + [
            each for each in spelt if each.strip(SPACES) in (*GAPS, *column_format.missing)
        ]
        if "NA" not in column_format.missing:
            note = f"Kept NA in {name} as a code. If it marks a gap, pass --missing NA."
        elif dashes := sorted(_DASHES.intersection(column_format.missing)):
            note = f"Took {dashes[0]!r} in {name} for no class. If it is one, pass --missing NA."
    return Conversion(column_format, convert.without(column.cell, text, gaps), note, tuple(gaps))


def _usual_markers(column: SourceColumn, cells: ColumnProfile) -> Markers:
    """Return what marks a gap in a column of words, when the user has named no markers."""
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
    """Return two categories that differ only by a last period, spaces or a letter's form."""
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
    """Whether NA is a code, as among EU and NC1, unlike among Y and N, A1 and B2 or YES and NO."""
    if "NA" not in cells.gaps.spellings or cells.of("code").n < cells.present.n:
        return False
    return any(re.match("[A-Z]{2}", code) for code in cells.present.spellings - _ANSWERS)


def _dashes_among_words(cells: ColumnProfile) -> list[str]:
    """Return the dashes that mark a missing class. Beside `+` or one other, a dash is a class."""
    spellings = cells.present.spellings
    others = spellings - _DASHES
    are_words = len(others) > 1 and all(any(map(str.isalnum, each)) for each in others)
    return sorted(spellings & _DASHES) if are_words else []


# An update reads its rows as they would be read in one file with the training rows.


def _reopened(column: SourceColumn, options: ReadOptions) -> SourceColumn:
    """Return the column without its trained format, if an update is to infer that again.

    It does so for words with the usual markers, since more cells can make ticks or codes of them.
    """
    trained = column.trained
    if not (column.known and trained and trained.kind in ("text", "tick")):
        return column
    is_usual = set(trained.missing) - _DASHES | {"NA"} == set(USUAL_MISSING)
    if is_usual and options.missing is None and column.is_text and not column.is_declared_category:
        return replace(column, trained=None)
    return column


def _merged_format(
    column: SourceColumn, profiles: Profiles, found: ColumnFormat, options: ReadOptions
) -> ColumnFormat:
    """Return the format of training, with what the format `found` in these rows adds to it."""
    trained = column.trained
    if trained is None:
        return found
    if column.known is not None:
        _refuse_change(column, trained, profiles.get(column.position, ColumnProfile(())), found)
    if _reopened(column, options).trained is None:
        return found
    gained = {name: each for name, each in vars(found).items() if getattr(trained, name) is None}
    return replace(trained, **gained)


def _refuse_change(
    column: SourceColumn, trained: ColumnFormat, cells: ColumnProfile, found: ColumnFormat
) -> None:
    """Refuse cells that would change how the training rows, already counted, were read."""
    known = set(column.known or ())
    ticks = {each.lower().removesuffix(".0") for each in known | cells.present.spellings}
    if trained.kind == "tick" and column.is_text and len(ticks - {BLANK}) > 1:
        change = "it is no longer one tick or a blank"
    elif not column.must_be_number and (lost := sorted(known.intersection(found.missing))):
        change = f"{lost[0]!r} marks a gap"
    elif found.unit == "%" and not trained.unit and max(-(column.low or 0), column.high or 0) > 1:
        change = "its numbers were not percentages"
    elif column.must_be_number and known and cells.of("digits").n and _are_codes(cells):
        change = f"{min(cells.of('digits').examples)!r} makes codes of its numbers"
    else:
        return
    raise FileError(
        f"{column.source.label} would change how column {column.name!r} was read in training: "
        f"{change}. Correct the cells, or train again on all the rows."
    )
