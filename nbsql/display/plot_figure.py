"""A Matplotlib figure to draw on, and users' text as it may be drawn."""

from typing import TYPE_CHECKING

from nbsql.errors import NbsqlError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> "Figure":
    """An empty figure of this size in inches."""
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise NbsqlError("Plotting needs Matplotlib. Install nbsql's notebook extra.") from error
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    # Left open, a notebook would show it twice: as a new figure, and as the cell's value.
    pyplot.close(figure)
    return figure


def plain(text: str, most: int = 40) -> str:
    """One short line. Matplotlib would read the text between two dollar signs as a formula."""
    line = " ".join(text.split())
    return (line if len(line) <= most else f"{line[: most - 1]}…").replace("$", r"\$")
