from typing import Annotated

from typer import Argument, Option

from nbsql.cli import parsing
from nbsql.cli.naming import unused_name
from nbsql.cli.options import Db, Excel, ModelOutput, ReadingFlags


def given(
    problem: Annotated[str, Argument(metavar="FILE", help="The figures, or a --db table of them.")],
    *,
    priors: Annotated[
        list[str] | None,
        Option(metavar="CLASS=P,...", help="Priors for all classes. Without them, all are equal."),
    ] = None,
    target: Annotated[
        str, Option("--target", "-t", metavar="NAME", help="What the class is called.")
    ] = "class",
    output: ModelOutput = None,
    excel: Excel = None,
    db: Db = None,
    column_format: ReadingFlags,
) -> None:
    """Make a model from given probabilities or means, with no rows.

    FILE has the columns feature and class, then value and probability, or mean with variance or
    stddev. A figure may be written 0.25, 25% or 1/4.
    """
    from nbsql.api.model import given as from_figures
    from nbsql.cli import outputs
    from nbsql.cli.database import database
    from nbsql.cli.views import layout
    from nbsql.cli.views.summary import print_summary

    shares = None if priors == ["equal"] else parsing.numbered("--priors", priors, "CLASS=PRIOR")
    if output is None and excel is None:
        output = unused_name(problem)
    outputs.check_workbook(excel, problem, db)
    with database(db, outputs.access_for(output, db, problem)) as con:
        if output is not None:
            outputs.check_model(output, con, problem, db)
        model = from_figures(problem, shares, target, con=con, read=column_format.options())
        with outputs.saving(model, output, con):
            if excel is not None:
                model.to_excel(excel)
    print_summary(model.tables)
    layout.say()
    if priors is None:
        layout.say("The classes count as equally likely. If they are not, add --priors.", "yellow")
    if excel is not None:
        layout.say(f"Wrote the workbook {excel}", "bold")
    if output is not None:
        layout.say(f"Saved the model as {output}", "bold")
