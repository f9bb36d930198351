"""The package's structure, as far as import-linter does not see it."""

import re
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def twice(names):
    return [name for name, uses in Counter(names).items() if uses > 1]


def test_no_two_macros_share_a_name():
    text = "".join(path.read_text("utf-8") for path in (ROOT / "sql").rglob("*.sql"))
    assert twice(re.findall(r"TEMP MACRO (\w+)\(.*?\) AS( TABLE)?", text, re.DOTALL)) == []


def test_the_wheel_has_every_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    folders = (path.parent.relative_to(ROOT) for path in (ROOT / "nbsql").rglob("__init__.py"))
    assert {".".join(folder.parts) for folder in folders} <= set(settings["packages"])


def test_few_modules_lie_loose():
    assert len(list((ROOT / "nbsql").glob("*.py"))) <= 5


def test_every_name_in_the_docs_follows_from_a_bare_import():
    pages = "".join(
        page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    names = set(re.findall(r"(?<![\w/.-])nbsql(?:\.[A-Za-z_]+)+", pages))
    # These need an extra, and are tested with it.
    names = sorted(name for name in names if not name.startswith("nbsql.integrations."))
    assert "nbsql.evaluation.give_aways" in names
    subprocess.run([sys.executable, "-c", "; ".join(["import nbsql", *names])], check=True)
