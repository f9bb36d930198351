"""The guides for spreadsheet users work as written: their tables saved, their commands typed."""

import re
import shlex
from pathlib import Path

import openpyxl
import pytest

from nbsql.cli import main

DOCS = Path(__file__).parents[2] / "docs"
SAVED_TABLE = re.compile(r"as `(\w+\.xlsx)`[^|]*((?:\|.*\n)+)")


@pytest.mark.parametrize("page", ["spreadsheets.md", "homework.md"])
def test_the_commands_run_and_print_the_answers_in_bold(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = (DOCS / page).read_text(encoding="utf-8")
    for name, table in SAVED_TABLE.findall(text):
        headings, _, *rows = table.splitlines()
        book = openpyxl.Workbook()
        for line in (headings, *rows):
            book.active.append([cell.strip() or None for cell in line.split("|")[1:-1]])
        book.save(name)

    for command in re.findall(r"^\$ nbsql (.*)", text, re.MULTILINE):
        assert main(shlex.split(command)) == 0, capsys.readouterr().err
    printed = capsys.readouterr().out
    assert [share for share in re.findall(r"\*\*([\d.]+%)\*\*", text) if share not in printed] == []
    assert "Wrote the workbook" in printed
