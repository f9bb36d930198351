"""How well new rows fit a model."""

import pyarrow as pa

from nbsql.cli.views import layout
from nbsql.cli.views.layout import Styled, TextColumn
from nbsql.errors import listed
from nbsql.model import figures


def print_fit(check: pa.Table, drift: pa.Table | None = None, *, tolerated: float) -> bool:
    """Print the results of nb_check and nb_drift with a verdict. Return whether the rows fit."""
    columns = check.to_pydict()
    rows = max(columns["n"], default=0)
    layout.say(f"Cells of {figures.counted(rows, 'row')}", "bold")
    counts = (
        TextColumn(name.title(), list(map(figures.count, columns[name])), right=True)
        for name in ("missing", "unseen", "outside")
    )
    layout.table([TextColumn("Column", columns["feature"]), *counts])
    strange = [
        row["feature"]
        for row in check.to_pylist()
        if row["unseen"] + row["outside"] > tolerated * rows
    ]
    drifted = [] if drift is None else _print_drift(drift)
    layout.say()
    if strange:
        layout.say(
            f"Over {100 * tolerated:g}% of the cells are unseen or far outside the training range"
            f" in {listed(strange)}. Check their spelling and unit."
        )
    if drifted:
        layout.say(f"Drifted: {listed(drifted)}. If the change is real, train on recent rows.")
    if not rows:
        layout.say("There are no rows to check.")
    fits = bool(rows) and not strange and not drifted
    if fits:
        layout.say("The rows fit the model.")
    return fits


def _print_drift(drift: pa.Table) -> list[str]:
    """Return the features that have drifted."""
    found = drift.to_pydict()
    layout.heading("Drift")
    layout.table(
        [
            TextColumn("Feature", found["feature"]),
            TextColumn("PSI", _written(found["psi"], ".3f"), right=True),
            TextColumn("Shift, in SDs", _written(found["shift"], "+z.2f"), right=True),
            TextColumn(
                "Drifted", [Styled("yes", "bold red") if x else "no" for x in found["drifted"]]
            ),
        ]
    )
    return [row["feature"] for row in drift.to_pylist() if row["drifted"]]


def _written(numbers: list[float | None], form: str) -> list[str]:
    return ["" if number is None else format(number, form) for number in numbers]
