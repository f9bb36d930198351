"""Exports workbooks, edits them as a person would, and has LibreOffice recalculate them."""

import math
import re
import shutil
import subprocess
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils import range_boundaries

import nbsql
from nbsql.workbook import limits

BATCH_HEADER = 4


def named_cells(xlsx, name):
    ((sheet, area),) = xlsx.defined_names[name].destinations
    left, top, right, bottom = range_boundaries(area)
    return [(sheet, r, c) for r in range(top, bottom + 1) for c in range(left, right + 1)]


def labels_of(xlsx, name):
    """What stands above each cell of a named row, or at the left of each of a named column."""
    cells = named_cells(xlsx, name)
    down = cells[0][1] != cells[-1][1]
    return [xlsx[s].cell(*((r, 1) if down else (r - 1, c))).value for s, r, c in cells]


class Book:
    """A workbook's values, or its formulas, by sheet, row and column."""

    def __init__(self, path, *, formulas=False):
        self.path, self.cells, self.errors = Path(path), {}, []
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=not formulas)) as xlsx:
            self.xlsx = xlsx
            for sheet in xlsx:
                sheet.reset_dimensions()
                for cell in chain.from_iterable(sheet.iter_rows()):
                    if cell.value not in (None, ""):
                        value = getattr(cell.value, "text", cell.value)  # An array formula.
                        self.cells[sheet.title, cell.row, cell.column] = value
                    if cell.data_type == "e":
                        self.errors.append((sheet.title, cell.coordinate, cell.value))

    def __getitem__(self, name):
        return [self.cells.get(place) for place in named_cells(self.xlsx, name)]

    def rows(self, sheet):
        """Each row's values, without the empty cells."""
        rows = {}
        for (title, row, _), value in self.cells.items():
            if title == sheet:
                rows.setdefault(row, []).append(value)
        return list(rows.values())

    def row(self, sheet, label):
        return next(row[1:] for row in self.rows(sheet) if row[0] == label)

    def text(self, sheet):
        return "\n".join(str(value) for row in self.rows(sheet) for value in row)

    def batch(self, rows=2):
        headings = {c: v for (*at, c), v in self.cells.items() if at == ["Batch", BATCH_HEADER]}
        below = range(BATCH_HEADER + 1, BATCH_HEADER + 1 + rows)
        columns = {
            name: [self.cells.get(("Batch", r, c)) for r in below]
            for c, name in reversed(headings.items())
        }
        return pd.DataFrame(columns)

    def differences(self, other):
        def same(a, b):
            numbers = isinstance(a, int | float) and isinstance(b, int | float)
            return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-300) if numbers else a == b

        pairs = ((at, self.cells.get(at), other.cells.get(at)) for at in self.cells | other.cells)
        return [(at, ours, theirs) for at, ours, theirs in pairs if not same(ours, theirs)]


def enter(cell, value):
    cell.value = None if pd.isna(value) else value
    if cell.data_type == "f":
        cell.data_type = "s"


@dataclass
class Office:
    """Collects workbooks, since starting LibreOffice takes longer than recalculating one.

    No copy that it is given has a stored result, so it has to work out every formula.
    """

    folder: Path
    waiting: list = field(default_factory=list)

    def recalculate(self, path):
        """Queue the file as it is. Call the result to get it recalculated."""
        copy = self._next()
        with ZipFile(path) as source, ZipFile(copy, "w") as target:
            for name in source.namelist():
                part = re.sub(rb"</f><v>[^<]*</v>", b"</f>", source.read(name))
                assert b"</f><v" not in part
                target.writestr(name, part)
        return lambda: self._collect(copy)

    def change(self, path, paste=None, cells=(), **inputs):
        """Queue a copy with values typed into named ranges or cells, or a table put in Batch."""
        xlsx, typed = openpyxl.load_workbook(path), dict(cells)
        for name, values in inputs.items():
            if isinstance(values, dict):
                values = [values[label] for label in labels_of(xlsx, name)]
            typed.update(zip(named_cells(xlsx, name), values, strict=True))
        if paste is not None:
            [(_, top, left)] = named_cells(xlsx, "batch")
            for r, row in enumerate([paste.columns, *paste.astype(object).to_numpy()], top):
                typed.update((("Batch", r, c), value) for c, value in enumerate(row, left))
        for (sheet, row, column), value in typed.items():
            enter(xlsx[sheet].cell(row, column), value)
        xlsx.save(copy := self._next())
        return lambda: self._collect(copy)

    def _next(self):
        self.waiting.append(self.folder / f"{len(list(self.folder.glob('*.xlsx')))}.xlsx")
        return self.waiting[-1]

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
    """Writes a model's or lecture's workbook with little spare room, to keep the tests quick."""

    def write(model, words=20, **options):
        path = tmp_path_factory.mktemp("workbook") / "model.xlsx"
        with pytest.MonkeyPatch.context() as patch:
            for name in ("FEWEST_READY_ROWS", "MOST_READY_ROWS", "HANDOUT_ROWS", "CHARTS"):
                patch.setattr(limits, name, 2)
            for name in ("SPARE_ROWS", "HANDOUT_SPARE_ROWS", "SPARE_COLUMNS"):
                patch.setattr(limits, name, 3)
            for name in ("BATCH_WORDS", "HANDOUT_WORDS"):
                patch.setattr(limits, name, 6)
            patch.setattr(limits, "CLASSIFY_WORDS", words)
            patch.setattr(limits, "WORDS_SHOWN", min(limits.WORDS_SHOWN, 30))
            model.to_excel(path, **options)
        return path

    return write


@pytest.fixture(scope="session")
def recalculated(office, export):
    """Queues a model's workbook for some rows. Call the result for LibreOffice's posteriors."""

    def queue(model, rows):
        book = office.recalculate(export(model, evidence=rows))
        shares = [f"p_{label}" for label in model.tables.classes.labels]
        return lambda: book().batch(len(rows))[shares].astype(float).to_numpy()

    return queue


@pytest.fixture(scope="session")
def customers():
    """Made-up rows with every sort of column, whose class depends on two of them together."""
    random, size = np.random.default_rng(0), 400
    rows = pd.DataFrame(
        {
            "region": random.choice(["north", "south", "east"], size),
            "age": random.integers(18, 70, size),
            "spend": [f"${x:,.2f}" for x in random.lognormal(6, 0.5, size)],
            "discount": [f"{x}%" for x in random.integers(2, 30, size)],
            "plan": random.choice(["basic", "plus"], size),
            "channel": random.choice(["web", "shop", None], size),
            "visits": random.normal(5, 2, size).round(1),
            "country": "here",
            "joined": pd.Timestamp("2024-01-01 06:00")
            + pd.to_timedelta(random.integers(0, 200, size), "D")
            + pd.to_timedelta(random.integers(0, 3, size), "h"),
        }
    )
    odds = 3 * ((rows["age"] > 40) == (rows["plan"] == "plus")) + 2 * rows["channel"].isna() - 3
    odds += 1.5 * (rows["plan"] == "plus") + (rows["visits"] - 5) / 2
    rows.loc[::20, "visits"] = None
    return rows.assign(left=np.where(random.logistic(size=size) < odds, "Yes", "No"))


@pytest.fixture(scope="session")
def tuned(customers):
    """What tuning may choose, set by hand: powers, offsets, smoothing, gaps, dates and pairs."""
    pairs = [["age", "plan"], ["age", "visits"], ["channel", "visits"]]
    edges = {"age": [30, 41, 55], "visits": [2, 3, 4, 5, 6, 7, 8], "spend": [300, 500]}
    model = nbsql.train(customers, "left", dates=["joined"], edges=edges, pairs=pairs)
    smoothed = [*edges, *map(" × ".join, pairs)]
    with nbsql.connect() as con:
        model.save("m", con=con)
        con.executemany(
            "INSERT INTO m (section, feature, class, n) VALUES (?, ?, ?, ?)",
            [
                *(("bandwidth", name, None, 0.4) for name in smoothed),
                *(("gaps", name, None, None) for name in ("channel", "visits")),
                ("offset", None, "Yes", 1.2),
            ],
        )
        con.execute("UPDATE m SET position = (SELECT count(*) FROM m) WHERE section = 'format'")
        model = nbsql.load("m", con=con)
    terms = enumerate(model.tables.terms)
    return model.adjust(powers={term.name: 0.5 + place / 20 for place, term in terms})


@pytest.fixture(scope="session")
def agrees():
    """Whether a recalculated Classify sheet has a model's answer for the first of some rows."""

    def check(book, model, rows, **options):
        scored = model.predict(rows, **options).iloc[0]
        shares = [scored[name] for name in model.tables.classes.posterior_columns]
        assert book.errors == []
        assert book["posteriors"] == pytest.approx(shares, abs=1e-9)
        assert book["prediction"] == [scored["predicted"]]

    return check
