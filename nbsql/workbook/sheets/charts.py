"""One look for every chart."""

from collections.abc import Mapping
from typing import Any

from nbsql.workbook.grid import Sheet

CHART_ROWS = 15
_FONT = {"size": 10, "bold": False}


def place(
    sheet: Sheet,
    row: int,
    chart: Any,
    title: str | None,
    x_axis: Mapping[str, object],
    y_axis: Mapping[str, object],
) -> None:
    """Put a chart at the left of a row, over the next CHART_ROWS."""
    axis = {"name_font": _FONT, "num_format": "General", "line": {"color": "#999999"}}
    grid = {"visible": True, "line": {"color": "#E5E5E5"}}
    chart.set_x_axis({**axis, "crossing": "min", **x_axis})
    chart.set_y_axis({**axis, "major_gridlines": grid, **y_axis})
    chart.set_title({"name": title, "name_font": _FONT} if title else {"none": True})
    chart.set_size({"width": 620, "height": 20 * CHART_ROWS - 10})
    chart.set_chartarea({"border": {"none": True}})
    sheet.xlsx.insert_chart(row, 0, chart, {"x_offset": 2})
