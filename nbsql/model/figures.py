"""Numbers as the lectures write them. Tiny ones keep their digits, and no fraction is reduced."""

import math

OPEN_ENDS = {" = < ": " < ", " = ≥ ": " ≥ "}
"""How `feature = value` is shortened for the first and the last bin."""


def count(n: float) -> str:
    return f"{n:,.12g}"


def counted(n: float, noun: str, plural: str | None = None) -> str:
    return f"{count(n)} {noun if n == 1 else plural or noun + 's'}"


def measure(x: float) -> str:
    """A mean, a variance or a cost, to five significant digits or the nearest whole number."""
    return f"{x:.0f}" if 1e4 <= abs(x) < 1e15 else f"{x:.5g}"


def from_log(log: float) -> str:
    """A likelihood or a product, given as its log since it may be too small for a float."""
    if log == -math.inf:
        return "0"
    tens = log / math.log(10)
    if -5e-5 < log < -1e-9:  # Four places would round it up to a certainty.
        return f"{math.exp(log):.{-math.floor(math.log10(-log))}f}"
    if -3 <= tens < 4:
        return f"{math.exp(log):.4f}"
    if -6 <= tens < -3:
        return f"{math.exp(log):.{1 - math.floor(tens)}f}"
    if abs(tens) > 1e12:  # The log has no digits left for a mantissa.
        return f"10^{tens:.3g}"
    mantissa, carry = f"{10 ** (tens % 1):.2e}".split("e")
    return f"{mantissa}e{math.floor(tens) + int(carry):+}"


def percent(share: float | None) -> str:
    """A share, with the digits that it takes to tell it from 0% and 100%."""
    if share is None or math.isnan(share):
        return "-"
    gap = min(share, 1 - share)
    if gap <= 0:
        return f"{share:.0%}"
    if gap < 1e-5:
        return "<0.001%" if share < 0.5 else ">99.999%"
    return f"{share:.{max(1, -2 - math.floor(math.log10(gap)))}%}"


def fraction(n: float, total: float, k: int = 1, alpha: float = 0) -> str:
    """`2/9`, or with the Laplace correction `(2+1)/(9+3)`."""
    if alpha:
        return f"({n:.12g}+{measure(alpha)})/({total:.12g}+{measure(alpha * k)})"
    return f"{n:.12g}/{total:.12g}" if total else f"1/{k}"
