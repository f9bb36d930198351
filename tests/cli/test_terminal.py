import io
import math
import sys
from pathlib import Path

import pytest

from nbsql.cli import terminal
from nbsql.model.figures import fraction, from_log, percent

NASTY = "[/x][red]:smile:\x1b]0;t\x07\x9b"
SHOWN = r"[/x][red]:smile:\x1b]0;t\x07\x9b"


def test_users_text_is_neither_markup_nor_control(run, attempt):
    Path("a.csv").write_text(f"{NASTY},y\n{NASTY},{NASTY}\nb,c\nb,c\n", encoding="utf-8")
    Path("b.csv").write_text(f"{NASTY}\n{NASTY}!\n", encoding="utf-8")
    run("train a.csv -t y -o m.parquet")
    for line in [
        "train a.csv -t y",
        "train a.csv -t z -o z.parquet",
        "show m.parquet",
        "predict m.parquet b.csv",
        "explain m.parquet a.csv",
        "evaluate m.parquet a.csv",
        "compile m.parquet a",
        """sql "FROM nb_priors('m.parquet')" """,
    ]:
        result = attempt(line, terminal=True)
        printed = result.out + result.err
        assert SHOWN in printed, line
        assert not {"\x1b", "\x07", "\x9b"} & set(printed), line


def test_output_survives_an_ascii_stream(run, start):
    Path("a.csv").write_text("x,y\n日本,é\nb,c\nb,c\n", encoding="utf-8")
    run("train a.csv -t y -o m.parquet")
    out, err = start("explain m.parquet a.csv", {"PYTHONIOENCODING": "ascii"}).communicate()
    assert err == b""
    assert rb"x = \u65e5\u672c" in out
    assert b"####" in out


@pytest.mark.parametrize(
    ("log", "shown"),
    [
        (math.log(2 / 9), "0.2222"),
        (math.log(0.000036), "0.000036"),
        (math.log(0.99998), "0.99998"),
        (math.log(9.999e-9), "1.00e-8"),
        (math.log(2.5) - 5000 * math.log(10), "2.50e-5000"),
        (-math.inf, "0"),
    ],
)
def test_a_tiny_product_keeps_its_digits(log, shown):
    assert from_log(log) == shown


def test_a_percentage_is_not_rounded_to_a_certainty():
    shares = [0, 1e-9, 0.00002, 0.205, 0.9997, 1 - 1e-9, 1]
    shown = ["0%", "<0.001%", "0.002%", "20.5%", "99.97%", ">99.999%", "100%"]
    assert list(map(percent, shares)) == shown


def test_fractions_are_not_reduced():
    assert [fraction(3, 9), fraction(2, 9, 3, 1), fraction(0, 0, 3)] == [
        "3/9",
        "(2+1)/(9+3)",
        "1/3",
    ]


@pytest.mark.parametrize(
    ("platform", "typed"),
    [("linux", "-o 'my data.csv' '<=50K'"), ("win32", '-o "my data.csv" "<=50K"')],
)
def test_a_suggested_command_has_the_systems_quotes(monkeypatch, platform, typed):
    monkeypatch.setattr(sys, "platform", platform)
    assert terminal.quoted("-o", "my data.csv", "<=50K") == typed


def test_a_redirected_report_is_utf8_whatever_the_code_page(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, stream)
    terminal.write_utf8()
    assert terminal.visible("Тверь") == "Тверь"
