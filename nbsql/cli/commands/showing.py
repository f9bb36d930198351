"""The commands that show a model's tables: `demo`, `show` and `export`."""

from typing import Annotated

from typer import Argument, Option

import nbsql
from nbsql.cli import parsing
from nbsql.cli.options import Adjustments, Db, Everything, Excel, ModelName, Partial, ReadFlags
from nbsql.cli.progress import working
from nbsql.engine.names import name_key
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


def show(
    name: ModelName,
    *,
    features: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Show only these features' tables.")
    ] = None,
    everything: Everything = False,
    db: Db = None,
    adjustments: Adjustments,
) -> None:
    """Print a model's priors, counts, curves and words."""
    from nbsql.cli import outputs
    from nbsql.cli.views.bars import print_importance
    from nbsql.cli.views.likelihoods import print_term
    from nbsql.cli.views.summary import print_summary

    with outputs.database(db) as con:
        model = adjustments.apply(nbsql.load(name, con=con))
    terms = {name_key(term.name): term for term in model.tables.terms}
    wanted = parsing.items(features) or list(terms)
    if unknown := [feature for feature in wanted if name_key(feature) not in terms]:
        known = listed([term.name for term in terms.values()])
        raise NbsqlError(f"The model has no feature {listed(unknown)}. It has {known}.")
    boundaries = model.stored.boundaries()
    if not features:
        print_summary(model.tables, everything)
        if len(terms) > 1:
            print_importance(dict(model.importance.itertuples(index=False)))
    for feature in wanted:
        print_term(model.tables, terms[name_key(feature)], boundaries, everything)


def export(
    name: ModelName,
    book: Annotated[str, Argument(metavar="BOOK.xlsx", help="The workbook to write.")],
    *,
    evidence: Annotated[
        str | None,
        Option(metavar="DATA", help="Rows for the Batch sheet. The first one fills Classify."),
    ] = None,
    data: Annotated[
        str | None,
        Option(
            "--data", metavar="DATA", help="The training rows, for a sheet that the counts follow."
        ),
    ] = None,
    partial: Partial = False,
    db: Db = None,
    adjustments: Adjustments,
    read_flags: ReadFlags,
) -> None:
    """Write a model as an Excel workbook that classifies."""
    from nbsql.cli import outputs
    from nbsql.cli.views import layout

    outputs.check_workbook(book, name, evidence, data, db)
    with outputs.database(db) as con, working("Writing the workbook"):
        model = adjustments.apply(nbsql.load(name, con=con))
        model.to_excel(
            book,
            evidence=evidence,
            data=data,
            partial=partial,
            con=con,
            read=read_flags.options(),
        )
    layout.say(f"Wrote the workbook {book}")
