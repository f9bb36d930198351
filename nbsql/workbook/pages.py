"""How a sheet prints: on A4, as wide as it needs, with its tables kept whole where they fit."""

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from nbsql.workbook.sizes import ROW_HEIGHT, Sizes

# Widths in characters.
_PORTRAIT, _LANDSCAPE = 150, 240
# Lengths in points.
_CHARACTER = 5.3
_PORTRAIT_PAGE, _LANDSCAPE_PAGE = (523, 740), (770, 495)
_MOST_BREAKS = 1000


def set_up_pages(sheet: Any, sizes: Sizes, headings: Sequence[int], only_rows: int) -> None:
    """With `only_rows`, print that many, and as many columns as one page holds."""
    widths, heights = list(map(sizes.width, range(max(sizes.wanted) + 1))), sizes.heights()
    rows = only_rows or sheet.dim_rowmax + 1
    if only_rows:
        widths = widths[: max(1, bisect(list(accumulate(widths)), _LANDSCAPE))]
        sheet.print_area(0, 0, rows - 1, len(widths) - 1)
    width, starts = sum(widths), sorted({0, *(row for row in headings if row < rows), rows})
    sheet.set_paper(9)
    sheet.set_margins(left=0.5, right=0.5, top=0.6, bottom=0.7)
    sheet.set_footer("&L&A&RPage &P of &N")
    if width > _PORTRAIT:
        sheet.set_landscape()
    across = math.ceil(width / _LANDSCAPE)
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
