"""Exports workbooks, edits them as a person would, and has LibreOffice recalculate them."""

import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.utils import rows_from_range

from nbsql.workbook import limits

BATCH_HEADER = 4


class Book:
    """A workbook opened by openpyxl, with the cells that people use."""

    def __init__(self, path, *, formulas=False):
        self.path = Path(path)
        self.xlsx = openpyxl.load_workbook(path, data_only=not formulas)

    def cells(self, name):
        ((sheet, area),) = self.xlsx.defined_names[name].destinations
        return [self.xlsx[sheet][c] for row in rows_from_range(area.replace("$", "")) for c in row]

    def __getitem__(self, name):
        return [cell.value for cell in self.cells(name)]

    def rows(self, sheet):
        """Each row's values, without the empty cells."""
        rows = self.xlsx[sheet].iter_rows(values_only=True)
        return [[value for value in row if value not in (None, "")] for row in rows]

    def row(self, sheet, label):
        return next(row[1:] for row in self.rows(sheet) if row and row[0] == label)

    def text(self, sheet):
        return "\n".join(str(value) for row in self.rows(sheet) for value in row)

    def batch(self):
        sheet = self.xlsx["Batch"]
        last = next(each.min for each in sheet.column_dimensions.values() if each.hidden) - 1
        headings, *rows = sheet.iter_rows(min_row=BATCH_HEADER, max_col=last, values_only=True)
        return pd.DataFrame(rows, columns=headings).replace("", None)

    def type_in(self, name, values):
        for cell, value in zip(self.cells(name), values, strict=True):
            _enter(cell, value)

    def paste(self, table):
        rows = [table.columns, *table.astype(object).to_numpy()]
        for row, values in enumerate(rows, BATCH_HEADER):
            for column, value in enumerate(values, 1):
                _enter(self.xlsx["Batch"].cell(row, column), value)


def _enter(cell, value):
    cell.value = None if pd.isna(value) else value
    if cell.data_type == "f":
        cell.data_type = "s"


@dataclass
class Office:
    """Collects workbooks, since starting LibreOffice takes longer than recalculating one."""

    folder: Path
    waiting: list = field(default_factory=list)

    def submit(self, path, paste=None, edit=None, **inputs):
        """Queue a copy with some inputs changed. Call the result to get it recalculated."""
        book = Book(path, formulas=True)
        for name, values in inputs.items():
            book.type_in(name, values)
        if paste is not None:
            book.paste(paste)
        if edit:
            edit(book)
        copy = self.folder / f"{len(list(self.folder.glob('*.xlsx')))}.xlsx"
        # openpyxl saves no results, so LibreOffice has to work out every formula.
        book.xlsx.save(copy)
        self.waiting.append(copy)
        return lambda: self._collect(copy)

    def _collect(self, copy):
        if self.waiting:
            profile = f"-env:UserInstallation={(self.folder / 'profile').as_uri()}"
            convert = ["--headless", "--convert-to", "xlsx", "--outdir", self.folder / "done"]
            command = ["soffice", profile, *convert, *self.waiting]
            subprocess.run(command, check=True, capture_output=True, timeout=900)
            self.waiting.clear()
        return Book(self.folder / "done" / copy.name)


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice (soffice) is not installed, so nothing can recalculate formulas")
    return Office(tmp_path_factory.mktemp("office"))


@pytest.fixture(scope="session")
def open_book():
    return Book


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """Writes a model's workbook with little spare room, which keeps the tests quick."""

    def write(model, words=20, **options):
        path = tmp_path_factory.mktemp("workbook") / "model.xlsx"
        with pytest.MonkeyPatch.context() as patch:
            for name in ("FEWEST_READY_ROWS", "MOST_READY_ROWS", "HANDOUT_ROWS"):
                patch.setattr(limits, name, 2)
            for name in ("BATCH_WORDS", "HANDOUT_WORDS"):
                patch.setattr(limits, name, 6)
            patch.setattr(limits, "CLASSIFY_WORDS", words)
            patch.setattr(limits, "WORDS_SHOWN", min(limits.WORDS_SHOWN, 30))
            model.to_excel(path, **options)
        return path

    return write


@pytest.fixture(scope="session")
def differences():
    """Lists the cells whose stored value is not what another copy of the workbook holds."""

    def same(a, b):
        if isinstance(a, int | float) and isinstance(b, int | float):
            return a == pytest.approx(b, rel=1e-9, abs=1e-300)
        return (a if a != "" else None) == (b if b != "" else None)

    def compare(stored, other):
        return [
            (sheet.title, cell.coordinate, cell.value, theirs)
            for sheet in stored.xlsx
            for row in sheet.iter_rows()
            for cell in row
            if not same(cell.value, theirs := other.xlsx[sheet.title][cell.coordinate].value)
        ]

    return compare
