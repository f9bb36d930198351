"""The Probabilities sheet: the lecture's table for every value, as fractions and as decimals."""

from collections.abc import Callable, Iterator, Sequence

from nbsql.core.derived import DerivedTables
from nbsql.workbook import styles
from nbsql.workbook.evidence import spellings
from nbsql.workbook.formulas import Likelihood, joined, rounded
from nbsql.workbook.grid import Formula, Sheet
from nbsql.workbook.sheets.counts import Block, omission
from nbsql.workbook.styles import Style

_ACROSS = 10
Band = list[tuple[Block, list[int]]]


def write_probabilities(sheet: Sheet, tables: DerivedTables, blocks: list[Block]) -> None:
    row = sheet.open_with(
        "Probabilities",
        "P(value | class) for every value, worked out from the Counts sheet and from alpha on the "
        "Classify sheet.",
    )
    if note := omission(tables, blocks):
        sheet.note(2, note, styles.WARNING)
    for heading, form, style in (
        ("As fractions", Likelihood.worked, styles.CELL),
        ("As decimals", Likelihood.decimal, styles.DECIMAL),
    ):
        sheet.heading(row, heading)
        row += 1
        for band in _bands(blocks):
            row = _write_band(sheet, row, tables, band, form, style)

    sheet.heading(row, "Priors")
    sheet.put_header(row + 1, (tables.settings.target, "Share of rows", "Prior"))
    for c, label in enumerate(tables.classes.labels):
        sheet.put(row + 2 + c, 0, label, styles.KEY_LABEL)
        sheet.put(row + 2 + c, 1, share_of_rows(tables, c), styles.CELL)
        sheet.put(row + 2 + c, 2, prior(tables, c), styles.DECIMAL)


def class_size(tables: DerivedTables, label: int) -> Formula:
    return rounded(Formula(f"INDEX(class_sizes,{label + 1})", tables.classes.n[label]))


def share_of_rows(tables: DerivedTables, label: int) -> Formula:
    """9/14"""
    everyone = rounded(Formula("SUM(class_sizes)", tables.classes.n.sum()))
    return joined("{}/{}", class_size(tables, label), everyone)


def prior(tables: DerivedTables, label: int) -> Formula:
    return Formula(f"INDEX(priors,{label + 1})", tables.classes.priors[label])


def _bands(blocks: Sequence[Block]) -> Iterator[Band]:
    """Features side by side, in bands as wide as a page. Only a wide feature is broken."""
    band: Band = []
    for block in blocks:
        values = list(block.likelihoods)
        for start in range(0, len(values), _ACROSS):
            part = values[start : start + _ACROSS]
            if sum(len(shown) for _, shown in band) + len(part) > _ACROSS:
                yield band
                band = []
            band.append((block, part))
    yield band


def _write_band(
    sheet: Sheet,
    row: int,
    tables: DerivedTables,
    band: Band,
    form: Callable[[Likelihood], Formula],
    style: Style,
) -> int:
    labels = tables.classes.labels
    last = row + 2 + len(labels)
    sheet.put(row, 0, None, styles.CORNER)
    sheet.put(row + 1, 0, tables.settings.target, styles.KEY_LABEL)
    for c, label in enumerate(labels):
        name = Formula(f"INDEX(classes,{c + 1})", label)
        sheet.put(row + 2 + c, 0, joined("{}: {}", name, class_size(tables, c)), styles.KEY_LABEL)
    sheet.put(last, 0, "Total", styles.KEY_LABEL)

    column = 1
    for block, values in band:
        term, names = block.term, spellings(tables, block.term)
        sheet.put_across(row, column, len(values), term.name, styles.GROUP)
        for value in values:
            likelihoods = block.likelihoods[value]
            sheet.widen(column, min(24, (len(term.name) + 4) / len(values)))
            sheet.put(row + 1, column, names[value], styles.SUBHEADER)
            for at, likelihood in enumerate(likelihoods, row + 2):
                sheet.put(at, column, form(likelihood), style)
            counts = f"{likelihoods[0].n}:{likelihoods[-1].n.partition('!')[2]}"
            total = Formula(f"SUM({counts})", term.n[value].sum())
            sheet.put(last, column, total, styles.key(styles.CELL))
            column += 1
    return last + 2
