"""How well new rows fit a model."""

from nbsql.api.checking import Fit
from nbsql.cli.views import layout
from nbsql.cli.views.layout import Styled, TextColumn
from nbsql.errors import listed
from nbsql.model import figures


def print_fit(fit: Fit) -> None:
    """Print each column's cells and each feature's drift, and then the verdict."""
    layout.say(f"Cells of {figures.counted(fit.rows, 'row')}", "bold")
    counts = (
        TextColumn(name.title(), [figures.count(row[name]) for row in fit.columns], right=True)
        for name in ("missing", "unseen", "outside", "allowed")
    )
    layout.table([TextColumn("Column", [row["feature"] for row in fit.columns]), *counts])
    if fit.drift:
        _print_drift(fit)
    layout.say()
    if fit.unfamiliar:
        layout.say(
            "More cells than allowed are unseen or far outside the training range"
            f" in {listed(fit.unfamiliar)}. Check their spelling and unit."
        )
    if fit.drifted:
        layout.say(
            f"Drifted: {listed(fit.drifted)}. Check that the values are as they were: not zero,"
            " constant or in another unit. If the change is real, train on recent rows."
        )
    if not fit.rows:
        layout.say("There are no rows to check.")
    if fit.fits:
        layout.say("The rows fit the model.")


def _print_drift(fit: Fit) -> None:
    def written(name: str, form: str) -> list[str]:
        return ["" if row[name] is None else format(row[name], form) for row in fit.drift]

    verdicts = [Styled("yes", "bold red") if row["drifted"] else "no" for row in fit.drift]
    layout.heading("Drift")
    layout.table(
        [
            TextColumn("Feature", [row["feature"] for row in fit.drift]),
            TextColumn("PSI", written("psi", ".3f"), right=True),
            TextColumn("Shift, in SDs", written("shift", "+z.2f"), right=True),
            TextColumn("Drifted", verdicts),
        ]
    )
