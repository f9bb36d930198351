"""Formulas that come with their results, in functions that Excel 2016 and LibreOffice share."""

import math
from decimal import Decimal

from nbsql.workbook.grid import Formula

# A cell cannot hold minus infinity, so this stands for the log of 0.
IMPOSSIBLE = -1e300
DASH = "–"
_LOG_RANGE, _LOG_LIMIT = 690, 1e9


def number_text(value: float) -> str:
    """A number as `&` writes it."""
    if 1e-9 <= abs(value) < 1e-4:
        return format(Decimal(f"{value:.15G}"), "f")
    return f"{value:.15G}"


def rounded(number: Formula, places: int = 4) -> Formula:
    """A number as text. A spreadsheet rounds halves away from zero."""
    nearest = round(number.number * (1 + 1e-14), places) + 0.0
    return Formula(f"ROUND({number.text},{places})", number_text(nearest))


def significant(number: Formula, digits: int) -> Formula:
    """A number as text, rounded to some digits however large it is."""
    size = math.floor(math.log10(abs(number.number) + 1e-300))
    places = f"{digits - 1}-INT(LOG10(ABS({number.text})+1E-300))"
    return Formula(f"ROUND({number.text},{places})", rounded(number, digits - 1 - size).result)


def joined(pattern: str, *parts: Formula) -> Formula:
    """Text with each `{}` filled from a formula whose result is text."""
    text = '"' + pattern.format(*(f'"&{part.text}&"' for part in parts)) + '"'
    text = text.removeprefix('""&').removesuffix('&""')
    return Formula(text, pattern.format(*(part.result for part in parts)))


def constant(text: str) -> Formula:
    """Some of nbsql's own words."""
    return Formula(f'"{text}"', text)


def choose(condition: str, holds: object, then: Formula, otherwise: Formula) -> Formula:
    """IF, given whether the condition holds in the workbook as it is written."""
    result = then.result if holds else otherwise.result
    return Formula(f"IF({condition},{then.text},{otherwise.text})", result)


def scientific(log: Formula) -> Formula:
    """The number with this natural log as text, such as 3.21E-412, however small it is."""
    power, exponent = log.number / math.log(10), f"INT({log.text}/LN(10))"
    digits = number_text(round(10 ** (power % 1), 2))
    text = Formula(
        f'ROUND(10^({log.text}/LN(10)-{exponent}),2)&"E"&{exponent}',
        f"{digits}E{math.floor(power)}",
    )
    return choose(
        f"{log.text}<-{_LOG_LIMIT:.0f}", log.number < -_LOG_LIMIT, constant("nearly 0"), text
    )


def from_log(log: Formula, plain: str | None = None) -> Formula:
    """The number with this log, worked out by `plain`; as text where no cell could hold it."""
    in_range = abs(log.number) < _LOG_RANGE
    number = Formula(plain or f"EXP({log.text})", math.exp(log.number) if in_range else None)
    beyond = choose(
        f"{log.text}<={IMPOSSIBLE:G}", log.number <= IMPOSSIBLE, Formula("0", 0), scientific(log)
    )
    return choose(f"ABS({log.text})<{_LOG_RANGE}", in_range, number, beyond)


def log_cell(expression: str, log: float) -> Formula:
    """A sum of logs, where LN(0) stands for an impossible class."""
    return Formula(f"IFERROR({expression},{IMPOSSIBLE:G})", max(float(log), IMPOSSIBLE))
