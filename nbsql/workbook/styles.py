"""How cells look."""

import math
from dataclasses import dataclass, replace

NAVY, GREY, RED, GREEN = "#1F3A5F", "#666666", "#B3261E", "#DDF0DD"
_RULE, _BAND, _YELLOW = "#D0D7E2", "#EEF2F7", "#FFF7D1"
CURVE_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")


@dataclass(frozen=True)
class Style:
    """XlsxWriter's format properties, under their own names."""

    align: str = "center"
    valign: str = "vcenter"
    num_format: str = "General"
    bold: bool = False
    italic: bool = False
    font_size: int = 11
    font_color: str = "#000000"
    bg_color: str | None = None
    text_wrap: bool = False
    shrink: bool = False
    left: int = 0
    right: int = 0
    top: int = 0
    bottom: int = 1
    border_color: str = _RULE
    locked: bool = True


TITLE = Style(align="left", bold=True, font_size=16, font_color=NAVY, bottom=0)
HEADING = replace(TITLE, font_size=12, valign="bottom")
NOTE = Style(align="left", valign="top", font_color=GREY, text_wrap=True, bottom=0)
SENTENCE = replace(NOTE, font_color="#000000")
# Red is for what stops an answer or makes it useless. What only qualifies one is a notice.
WARNING = replace(NOTE, font_color=RED, bold=True)
NOTICE = replace(NOTE, font_color=NAVY, italic=True)
FLAG = Style(italic=True, font_size=9, font_color=NAVY, text_wrap=True, bottom=0)
REMARK = replace(FLAG, align="left", bottom=1, text_wrap=False, shrink=True)
AGAINST = Style(align="right", font_size=9, font_color=CURVE_COLOURS[1], shrink=True, right=1)
FOR = replace(AGAINST, align="left", font_color=CURVE_COLOURS[0], right=0)

HEADER = Style(bold=True, font_color="#FFFFFF", bg_color=NAVY, text_wrap=True, bottom=0)
CORNER = replace(HEADER, align="left")
GROUP = replace(HEADER, left=2, right=2, border_color="#FFFFFF")
PASTED_HEADER = replace(HEADER, font_color="#000000", bg_color="#F2D974")
UNUSED_HEADER = replace(HEADER, bg_color="#7D8896")
SUBHEADER = Style(bold=True, bg_color=_BAND, text_wrap=True)

LABEL = Style(align="left", text_wrap=True)
MINOR_LABEL = replace(LABEL, align="right", font_color=GREY)
KEY_LABEL = replace(LABEL, bold=True, bg_color=_BAND)
CELL = Style(shrink=True)
PHRASE = replace(CELL, align="left")
WHOLE = replace(CELL, num_format="#,##0")
SHARED = replace(CELL, num_format="0.00")
WHOLE_PERCENT = replace(CELL, num_format="0%")
LIFT = replace(CELL, num_format='0.0"×"')
TIMES = replace(CELL, num_format='0.0"× the odds"')
ANSWER = Style(bold=True, font_size=13, bg_color=GREEN, text_wrap=True)
ANSWER_LABEL = replace(ANSWER, align="left")
KEY_CELL = replace(CELL, bold=True, bg_color=_BAND)
CORRECT = replace(CELL, bold=True, bg_color=GREEN)
TEXT = Style(text_wrap=True)
# Conditions in the format keep a small number's significant digits: 0.000036, never 0.0000.
DECIMAL = replace(CELL, num_format="[>=0.001]0.0000;[>=0.0000095]0.000000;0.00E+00")
FOUR_FIGURES = replace(CELL, num_format="[>=0.1]0.0000;[>=0.001]0.000000;0.000E+00")
PERCENT = replace(CELL, num_format="[>=0.001]0.0%;[>=0.0000095]0.0000%;0.0E+00")

INPUT = Style(bg_color=_YELLOW, left=1, right=1, top=1, border_color="#C9B458", locked=False)
POWER_INPUT = replace(INPUT, num_format="0.0000")
SHARE_INPUT = replace(INPUT, num_format="0.0#%")
DECIMAL_INPUT = replace(INPUT, num_format=DECIMAL.num_format)
# As text, so that Excel makes no number of 007, no date of 1-2 and no formula of =1+1.
LABEL_INPUT = replace(INPUT, num_format="@", text_wrap=True)
TEXT_INPUT = replace(LABEL_INPUT, align="left")


def key(style: Style) -> Style:
    """The style for a row that sums up those above it."""
    return replace(style, bold=True, bg_color=_BAND)


def unlocked(style: Style) -> Style:
    return replace(style, locked=False)


def amount(value: float, style: Style = CELL) -> Style:
    """The style that shows a measurement with about four significant digits: 73, 74.6, 79.11."""
    if not 1e-6 < abs(value) < 1e9 or math.isclose(value, round(value), rel_tol=1e-12):
        return style
    places = max(2, 3 - math.floor(math.log10(abs(value))))
    return replace(style, num_format="0.0" + "#" * (places - 1))
