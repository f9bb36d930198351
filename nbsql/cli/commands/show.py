from typing import Annotated

from typer import Option

from nbsql.cli import parsing
from nbsql.cli.options import Adjustments, Db, Everything, ModelName
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError, listed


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
    from nbsql.api.model import load
    from nbsql.cli.database import database
    from nbsql.cli.views.bars import print_importance
    from nbsql.cli.views.likelihoods import boundaries_of, print_term
    from nbsql.cli.views.summary import print_summary

    with database(db) as con:
        model = adjustments.apply(load(name, con=con))
    terms = {name_key(term.name): term for term in model.tables.terms}
    wanted = parsing.items(features) or list(terms)
    if unknown := [feature for feature in wanted if name_key(feature) not in terms]:
        known = listed([term.name for term in terms.values()])
        raise NbsqlError(f"The model has no feature {listed(unknown)}. It has {known}.")
    boundaries = boundaries_of(model)
    if not features:
        print_summary(model.tables, everything)
        if len(terms) > 1:
            print_importance(dict(model.importance.itertuples(index=False)))
    for feature in wanted:
        print_term(model.tables, terms[name_key(feature)], boundaries, everything)
