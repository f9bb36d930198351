"""The examples in the README and the docs run, page by page, in a folder of the lecture data."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nbsql.engine import macros

ROOT = Path(__file__).parents[1]
# These need a server or an extra, and run in tests/integrations.
ELSEWHERE = {"dbt.md", "notebooks.md", "postgresql.md", "spark.md"}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def assert_states(comment, result):
    """The comment's items are among the result's, with numbers rounded as the comment has them."""
    items = re.compile(r"-?\d+\.?\d*(?:e-?\d+)?|\w+")
    found = items.findall(str(result))
    for stated in items.findall(comment.removesuffix(" each")):
        if re.fullmatch(r"-?\d+\.?\d*", stated):
            digits = len(stated.partition(".")[2])
            numbers = (each for each in found if re.fullmatch(r"-?\d[\d.e-]*", each))
            assert float(stated) in [round(float(each), digits) for each in numbers], result
        else:
            assert stated in found, result


def run_sql(con, code):
    """A comment after a semicolon, or at the end of the block, states that query's result."""
    *parts, rest = re.split(r";(?: +-- (.*)|\n-- (.*)\n\Z)?$", code, flags=re.M)
    for query, beside, below in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        assert_states(beside or below or "", con.execute(query).fetchall())
    assert not con.extract_statements(rest)


def run_python(code, names):
    """A comment after an expression states its value, unless the comment is a sentence."""
    lines = code.splitlines()
    for statement in ast.parse(code).body:
        comment = lines[statement.end_lineno - 1].partition("  # ")[2]
        if isinstance(statement, ast.Expr) and not comment.endswith("."):
            assert_states(comment, eval(ast.unparse(statement), names))
        else:
            exec(ast.unparse(statement), names)


def test_a_wrong_stated_result_is_noticed(con):
    run_sql(con, "SELECT 0.734, 'late';  -- 0.73, late\n")
    for wrong in ("SELECT 0.736;  -- 0.73\n", "SELECT 'No';\n-- Yes\n"):
        with pytest.raises(AssertionError):
            run_sql(con, wrong)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name not in ELSEWHERE], ids=lambda page: page.name
)
def test_the_examples_run(page, con, tmp_path, monkeypatch):
    for file in (ROOT / "workbooks" / "data").glob("*.csv"):
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    text = page.read_text(encoding="utf-8")
    assert text.count("```") % 2 == 0
    names = {}
    for language, code in re.findall(r"^```(sql|python|bash)\n(.*?)^```", text, re.S | re.M):
        if language == "sql":
            run_sql(con, code)
        elif language == "python":
            run_python(code, names)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_public_macro_is_in_the_reference():
    reference = (ROOT / "docs" / "sql.md").read_text(encoding="utf-8")
    names = re.findall(r"MACRO (nb_\w+)", macros.script(macros.PLAIN + macros.SCORING))
    assert len(names) > 15
    assert [name for name in names if f"`{name}(" not in reference] == []
