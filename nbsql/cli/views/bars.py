"""Bar charts: the evidence for and against a prediction, and the features' importance."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from nbsql.cli.views import layout
from nbsql.cli.views.calculation import Calculation
from nbsql.cli.views.layout import Styled, TextColumn
from nbsql.model.figures import from_log
from nbsql.scoring.reasons import find_reasons
from nbsql.scoring.scorer import Scorer

_FULL = 12
_MOST_REASONS, _ALL_REASONS = 8, 1000


def print_reasons(scorer: Scorer, row: pa.Table, worked: Calculation, everything: bool) -> None:
    """The reasons for the first class and for its nearest rival, on a scale of log odds."""
    winner, rival = worked.ranked[:2]
    most = _ALL_REASONS if everything else _MOST_REASONS
    bars = list(_reasons(scorer, row, winner, rival, most))
    all_evidence = sum(factor.log_odds(winner, rival) for factor in worked.factors.used)
    if abs(rest := all_evidence - sum(odds for _, odds in bars)) > 1e-9:
        bars.append(("Other evidence", rest))
    bars += ((factor.label, factor.log_odds(winner, rival)) for factor in worked.factors.start)
    labels, log_odds = zip(*sorted(bars, key=lambda bar: -bar[1]), strict=True)
    longest = max((abs(each) for each in log_odds if math.isfinite(each)), default=0) or 1
    names = worked.tables.classes.labels
    layout.heading(f"The evidence for {names[winner]}, compared with {names[rival]}")
    layout.table(
        [
            TextColumn("", [layout.shorten(label, 80) for label in labels]),
            TextColumn("against", [_bar(-each / longest, "red") for each in log_odds], right=True),
            TextColumn("for", [_bar(each / longest, "green") for each in log_odds]),
            TextColumn("odds", list(map(_odds, log_odds)), right=True),
        ]
    )


def _reasons(
    scorer: Scorer, row: pa.Table, winner: int, rival: int, most: int
) -> Iterator[tuple[str, float]]:
    """Each class's reasons, with their log odds for the winner."""
    encoded, only_these = scorer.encode(row, True), np.full((1, len(scorer.labels)), -np.inf)
    only_these[0, [winner, rival]] = 0
    for chosen, sign in ((winner, 1), (rival, -1)):
        found = find_reasons(scorer, encoded, only_these, np.array([chosen]), most)
        for phrase, odds in zip(found.as_phrases(found.counts[0]), found.log_odds, strict=True):
            yield phrase[0].as_py(), sign * float(odds)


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


def _odds(log_odds: float) -> str:
    if math.isinf(log_odds):
        return "1 : 0" if log_odds > 0 else "0 : 1"
    times = f"{math.exp(abs(log_odds)):,.1f}" if abs(log_odds) < 12 else from_log(abs(log_odds))
    return f"{times} : 1" if log_odds >= 0 else f"1 : {times}"
