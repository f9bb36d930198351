"""How much a workbook holds, and at what sizes its layout changes.

docs/workbook.md states the same figures.
"""

import numpy as np

from nbsql.errors import NbsqlError
from nbsql.model.derived import DerivedTables

# Past these, export is refused.
FEATURES = 2_000
TEXT_FEATURES = 30
FEATURES_BY_CLASSES = 100_000
COUNTS = 2_000_000
CELL_CHARACTERS = 32_000
BATCH_ROWS = 10_000
BATCH_FORMULAS = 500_000
DATA_ROWS = 5_000
DATA_COUNTS = 100_000
DATA_FORMULAS = 1_000_000
SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384

# Past these, the workbook says what it has left out.
VALUES_KEPT = 100_000
VALUES_KEPT_IN_ALL = 200_000
VALUES_SHOWN = 200
WORDS_SHOWN = 500
COUNTS_SHOWN = 12_000
CLASSIFY_WORDS = 500
BATCH_WORDS = 100
CLASSIFY_SHORT_WORDS = 100
CHARACTERS_A_WORD = 6
CLASSES_SIDE_BY_SIDE = 6
CLASSES_LISTED = 12
FEATURES_SIDE_BY_SIDE = 6
PAIR_VALUES = 14
SUMMARISED = 5
CHARTS = 20

# Batch has as many rows ready for pasting as this many formulas make, within the two bounds.
READY_FORMULAS = 12_000
FEWEST_READY_ROWS = 50
MOST_READY_ROWS = 500
HANDOUT_ROWS = 25
HANDOUT_WORDS = 50
PRINTED_ROWS = 25
SPARE_COLUMNS = 100
# Data has this many empty rows to add to.
SPARE_ROWS = 100
HANDOUT_SPARE_ROWS = 20


def check_size(tables: DerivedTables) -> None:
    """Refuse a model that no workbook could hold."""
    terms, counted = tables.terms, tables.lookups + tables.texts
    sizes = {
        "features": (len(terms), FEATURES),
        "text features": (len({term.column for term in tables.texts}), TEXT_FEATURES),
        "features times classes": (len(terms) * len(tables.classes.labels), FEATURES_BY_CLASSES),
        "counts above zero": (sum(int(np.count_nonzero(term.n)) for term in counted), COUNTS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise NbsqlError(
                f"A workbook holds up to {limit:,} {what}, and this model has {size:,}. "
                "Train with fewer features, or read the model's tables in SQL."
            )


def check_batch(rows: int, limit: int = BATCH_ROWS) -> None:
    if rows > limit:
        raise NbsqlError(
            f"The evidence has {rows:,} rows, and this workbook's Batch sheet holds {limit:,}. "
            "Give fewer rows, or score them all with `nbsql predict -o FILE.xlsx`."
        )


def check_live_counts(tables: DerivedTables) -> None:
    counts = sum(term.n.size for term in tables.terms)
    if counts > DATA_COUNTS:
        raise NbsqlError(
            f"Up to {DATA_COUNTS:,} counts can follow a Data sheet, and this model has {counts:,}. "
            "Export without the data."
        )


def check_data(rows: int, formulas_a_row: int = 1) -> None:
    limit = min(DATA_ROWS, DATA_FORMULAS // formulas_a_row)
    if rows > limit:
        raise NbsqlError(
            f"The data have more than the {limit:,} rows that this workbook's Data sheet holds. "
            "Export without the data, or train on fewer rows."
        )


def check_width(width: int) -> None:
    if width > SHEET_COLUMNS:
        raise NbsqlError(
            f"Reading a row of this model takes {width:,} columns, and a sheet has "
            f"{SHEET_COLUMNS:,}. Train with fewer features, or give shorter texts as evidence."
        )


def has_form(tables: DerivedTables) -> bool:
    """Whether the features are too many for a row, and so run down Classify as a form."""
    return len(tables.inputs) > FEATURES_SIDE_BY_SIDE


def has_many_classes(tables: DerivedTables) -> bool:
    return len(tables.classes.labels) > CLASSES_SIDE_BY_SIDE


def is_slide_sized(tables: DerivedTables) -> bool:
    """Whether the model's counts fit the slides' own tables."""
    smoothed = any(term.smoothed is not None for term in tables.lookups)
    return not (has_form(tables) or has_many_classes(tables) or smoothed)
