"""The Counts sheet: the Laplace slides, one block per categorical feature."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nbsql.core.derived import DerivedTables
from nbsql.core.terms import Lookup
from nbsql.workbook import limits, styles
from nbsql.workbook.evidence import spellings
from nbsql.workbook.formulas import Likelihood
from nbsql.workbook.grid import Formula, Sheet


@dataclass(frozen=True, eq=False)
class Block:
    term: Lookup
    likelihoods: Mapping[int, list[Likelihood]]
    """For each value on display, by its index, one per class."""

    @property
    def caption(self) -> str:
        shown, k = len(self.likelihoods), len(self.term.values)
        return self.term.name + (f" (the {shown:,} commonest of {k:,} values)" if shown < k else "")


def write_counts(sheet: Sheet, tables: DerivedTables) -> list[Block]:
    row = sheet.open_with(
        "Counts",
        "The Laplace correction adds alpha to every count, and so alpha × k to every total, where "
        "k is the number of the feature's values. Alpha is set on the Classify sheet.",
    )
    lookups = [term for term in tables.terms if isinstance(term, Lookup)]
    room = limits.COUNTS_SHOWN // len(tables.classes.labels)
    each = max(2, min(limits.VALUES_SHOWN, room // min(len(lookups), 10)))
    blocks = []
    for position, term in enumerate(lookups, 1):
        values = sorted(np.argsort(-term.n.sum(axis=1), kind="stable")[:each].tolist())
        room -= len(values)
        if room < 0:
            break
        row, block = _write_block(sheet, row, tables, term, position, values)
        blocks.append(block)
    if note := omission(tables, blocks):
        sheet.note(2, note, styles.WARNING)
    return blocks


def omission(tables: DerivedTables, blocks: list[Block]) -> str:
    """What a sheet of these blocks leaves out, if anything."""
    features = sum(isinstance(term, Lookup) for term in tables.terms)
    if len(blocks) < features:
        return (
            f"There is room for {len(blocks)} of the {features} features. Classify uses them all."
        )
    if any(len(block.likelihoods) < len(block.term.values) for block in blocks):
        return "There is room only for the commonest values. Classify looks up the others too."
    return ""


def _write_block(
    sheet: Sheet, row: int, tables: DerivedTables, term: Lookup, position: int, values: list[int]
) -> tuple[int, Block]:
    labels, alpha, names = tables.classes.labels, tables.settings.alpha, spellings(tables, term)
    likelihoods: dict[int, list[Likelihood]] = {value: [] for value in values}
    block = Block(term, likelihoods)
    sheet.heading(row, block.caption)
    headings = ("Count", "With correction", "Original", "Corrected")
    sheet.put_header(row + 1, (term.name, tables.settings.target, *headings))

    row += 2
    end = row + len(values) * len(labels)
    sheet.put(end + len(labels), 0, "k", styles.KEY_LABEL)
    sheet.put(end + len(labels), 1, None, styles.KEY_LABEL)
    k = sheet.put(end + len(labels), 2, len(term.values), styles.key(styles.CELL))
    totals = []
    for c, label in enumerate(labels):
        sheet.put(end + c, 0, "Total", styles.KEY_LABEL)
        sheet.put(end + c, 1, label, styles.key(styles.TEXT))
        total = Formula(f"INDEX(totals,{c + 1},{position})", term.total[c])
        totals.append(sheet.put(end + c, 2, total, styles.key(styles.CELL)))
        corrected = Formula(f"{totals[c]}+alpha*{k}", term.total[c] + alpha * len(term.values))
        sheet.put(end + c, 3, corrected, styles.key(styles.CELL))

    for value in values:
        for c, label in enumerate(labels):
            sheet.put(row, 0, names[value], styles.LABEL)
            sheet.put(row, 1, label, styles.TEXT)
            n = sheet.put(row, 2, term.n[value, c], styles.CELL)
            likelihood = Likelihood(tables, term, value, c, n, totals[c], k)
            added = Formula(f"{n}+alpha", term.n[value, c] + alpha)
            cells = (added, likelihood.original(), likelihood.corrected())
            sheet.put_row(row, 3, cells, styles.CELL)
            likelihoods[value].append(likelihood)
            row += 1
    return end + len(labels) + 2, block
