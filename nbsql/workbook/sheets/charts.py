"""One look for every chart."""

from collections.abc import Mapping
from typing import Any

from nbsql.workbook.grid import Sheet
from nbsql.workbook.styles import CURVE_COLOURS, NOTE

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
    sheet.write(row + CHART_ROWS - 1, 0, None, NOTE)  # So that the sheet reaches its foot.


def place_bars(sheet: Sheet, row: int, rows: int) -> None:
    """Draw a bar beside each of some rows that have a name and a number."""
    chart = sheet.book.xlsx.add_chart({"type": "bar"})
    names, numbers = (f"={sheet.ref(row, column, rows)}" for column in (0, 1))
    fill = {"color": CURVE_COLOURS[0]}
    chart.add_series({"categories": names, "values": numbers, "fill": fill, "gap": 40})
    chart.set_x_axis({"visible": False, "min": 0, "major_gridlines": {"visible": False}})
    chart.set_y_axis({"visible": False, "reverse": True})
    chart.set_legend({"none": True})
    chart.set_title({"none": True})
    chart.set_chartarea({"border": {"none": True}})
    chart.set_plotarea({"layout": {"x": 0.01, "y": 0.001, "width": 0.98, "height": 0.998}})
    chart.set_size({"width": 340, "height": 20 * rows})
    sheet.xlsx.insert_chart(row, 2, chart, {"x_offset": 2})
