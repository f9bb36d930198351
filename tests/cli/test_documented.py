import re
from pathlib import Path

import pytest
import typer

from nbsql.cli.app import application
from nbsql.lectures import LECTURES

PAGE = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", PAGE, re.MULTILINE))
PROGRAM = typer.main.get_command(application())


def flags(command):
    return {flag for parameter in command.params for flag in parameter.opts if flag[:2] == "--"}


def mentioned(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


@pytest.mark.parametrize("name", PROGRAM.commands)
def test_every_command_and_option_is_in_the_manual(name):
    text = SECTIONS[name] + SECTIONS["Shared arguments and options"]
    if name == "evaluate":
        text += SECTIONS["train"]
    assert flags(PROGRAM.commands[name]) <= mentioned(text)


def test_the_manual_has_no_option_that_is_gone():
    offered = set().union(*map(flags, [PROGRAM, *PROGRAM.commands.values()]))
    assert mentioned(PAGE) == offered | {"--help"}


def test_every_demo_is_in_the_manual():
    assert [name for name in LECTURES if f"`{name}`" not in SECTIONS["demo"]] == []


def test_the_manuals_calculation_is_what_explain_prints(run):
    [(line, printed)] = re.findall(r"\$ nbsql (explain .+)\n([^`]+)", SECTIONS["explain"])
    assert run(line).out.split() == printed.split()
