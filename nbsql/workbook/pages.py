"""How a sheet prints: on A4, as wide as it needs, with its tables kept whole where they fit."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

# Widths in characters.
_PORTRAIT, LANDSCAPE = 150, 240
# Lengths in points.
ROW_HEIGHT, _CHARACTER = 15, 5.3
_PORTRAIT_PAGE, _LANDSCAPE_PAGE = (523, 740), (770, 495)
_MOST_BREAKS = 1000


def set_up_pages(
    sheet: Any, width: float, starts: Sequence[int], heights: Mapping[int, float]
) -> None:
    """`starts` are the first rows of its blocks, and the row past the last."""
    sheet.set_paper(9)
    sheet.set_margins(left=0.5, right=0.5, top=0.6, bottom=0.7)
    sheet.set_footer("&L&A&RPage &P of &N")
    if width > _PORTRAIT:
        sheet.set_landscape()
    across = math.ceil(width / LANDSCAPE)
    sheet.fit_to_pages(across, 0)

    page_width, page_height = _LANDSCAPE_PAGE if width > _PORTRAIT else _PORTRAIT_PAGE
    room = page_height * max(1, width * _CHARACTER / across / page_width)
    breaks, used = [], 0.0
    for start, stop in pairwise(starts):
        height = sum(heights.get(row, ROW_HEIGHT) for row in range(start, stop))
        if used + height > room and used > room / 2 and height <= room:
            breaks.append(start)
            used = 0
        used = (used + height) % room
    sheet.set_h_pagebreaks(breaks[:_MOST_BREAKS])
