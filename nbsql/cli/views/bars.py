"""Bar charts: the evidence for and against a prediction, and the features' importance."""

import math
from collections.abc import Mapping

from nbsql.cli.views import layout
from nbsql.cli.views.calculation import Calculation
from nbsql.cli.views.layout import Styled, TextColumn
from nbsql.model.figures import from_log

_FULL = 12


def print_bars(worked: Calculation) -> None:
    """Each factor's pull between the first class and its nearest rival, on a log scale."""
    winner, rival = worked.ranked[:2]
    lines = sorted([*worked.lines, *worked.factors.start], key=lambda at: -at.lean(winner, rival))
    pulls = [line.lean(winner, rival) for line in lines]
    longest = max((abs(pull) for pull in pulls if math.isfinite(pull)), default=0) or 1
    names = worked.tables.classes.labels
    layout.heading(f"The evidence for {names[winner]}, compared with {names[rival]}")
    layout.table(
        [
            TextColumn("", [line.label for line in lines]),
            TextColumn("against", [_bar(-pull / longest, "red") for pull in pulls], right=True),
            TextColumn("for", [_bar(pull / longest, "green") for pull in pulls]),
            TextColumn("odds", list(map(_odds, pulls)), right=True),
        ]
    )


def print_importance(bits: Mapping[str, float]) -> None:
    most = max(bits.values()) or 1
    layout.heading("What each feature tells about the class")
    layout.table(
        [
            TextColumn("feature", list(bits)),
            TextColumn("bits", [f"{each:.3f}" for each in bits.values()], right=True),
            TextColumn("", [_bar(each / most, "green") for each in bits.values()]),
        ]
    )


def _bar(share: float, colour: str) -> Styled:
    return Styled("█" * round(_FULL * min(max(share, 0), 1)), colour)


def _odds(pull: float) -> str:
    if math.isinf(pull):
        return "1 : 0" if pull > 0 else "0 : 1"
    times = f"{math.exp(abs(pull)):,.1f}" if abs(pull) < 12 else from_log(abs(pull))
    return f"{times} : 1" if pull >= 0 else f"1 : {times}"
