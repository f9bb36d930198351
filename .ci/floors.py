"""Print each dependency pinned to the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["scikit-learn"]:
    print(requirement.partition(",")[0].replace(">=", "=="))
