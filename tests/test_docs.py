"""The examples in the README and the docs run, page by page, in a folder of the lecture data."""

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
            for statement in con.extract_statements(code):
                con.execute(statement).fetchall()
        elif language == "python":
            exec(compile(code, str(page), "exec"), names)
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
