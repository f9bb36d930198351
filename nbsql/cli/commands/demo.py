from typing import Annotated

from typer import Argument

from nbsql.cli.options import Excel
from nbsql.errors import NbsqlError, listed


def demo(
    name: Annotated[
        str | None,
        Argument(metavar="[NAME]", help="A lecture example. With none, a tour that lists them."),
    ] = None,
    excel: Excel = None,
) -> None:
    """Work through a lecture example, fraction by fraction."""
    from nbsql.cli import outputs
    from nbsql.cli.views import layout, lessons
    from nbsql.lectures import LECTURES

    key = "weather" if name is None else "-".join(name.lower().replace("_", " ").split())
    if key not in LECTURES:
        raise NbsqlError(f"There is no demo '{name}'. The demos are {listed(list(LECTURES))}.")
    outputs.check_workbook(excel)
    if excel:
        LECTURES[key].to_excel(excel)
    if name is None:
        lessons.print_tour(LECTURES[key])
    else:
        lessons.print_lecture(LECTURES[key])
    if excel:
        layout.heading(f"Wrote the workbook {excel}")
