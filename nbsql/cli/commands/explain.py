import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nbsql.cli.options import Adjustments, Db, Everything, ModelName, Partial, ReadingFlags
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError, UnseenValueWarning, listed

if TYPE_CHECKING:
    from nbsql.model.derived import DerivedTables


def explain(
    name: ModelName,
    evidence: Annotated[
        list[str],
        Argument(metavar="DATA | COLUMN=VALUE...", help="A file or table, or one row's values."),
    ],
    *,
    row: Annotated[
        int, Option(min=1, metavar="N", help="The row of DATA, counting from 1 below the header.")
    ] = 1,
    everything: Everything = False,
    partial: Partial = False,
    db: Db = None,
    adjustments: Adjustments,
    column_format: ReadingFlags,
) -> None:
    """Print the calculation behind one row's prediction."""
    import pyarrow as pa

    from nbsql.api.data import Data
    from nbsql.api.model import load
    from nbsql.api.predicting import read_inputs
    from nbsql.cli.database import database
    from nbsql.cli.progress import working
    from nbsql.cli.views import layout
    from nbsql.cli.views.bars import print_reasons
    from nbsql.cli.views.calculation import calculate, print_calculation
    from nbsql.model.figures import count, counted

    source = evidence[0] if len(evidence) == 1 and not _is_pair(evidence[0]) else None
    with database(db) as con, working("Explaining"), warnings.catch_warnings():
        # The calculation names this row's unseen values, and the other rows' do not matter.
        warnings.simplefilter("ignore", UnseenValueWarning)
        model = adjustments.apply(load(name, con=con))
        data = source or pa.table(_typed_row(evidence, model.tables))
        rows = read_inputs(model, Data(data, con, column_format.options()), partial)
        if row > len(rows):
            raise NbsqlError(f"There is no row {row}: the data has {counted(len(rows), 'row')}.")
        evidence_row = rows.slice(row - 1, 1)
        worked = calculate(model.scorer, evidence_row, everything)
    if source:
        layout.say(f"Row {count(row)} of {count(len(rows))}", "bold")
        layout.say()
    print_calculation(worked)
    print_reasons(model.scorer, evidence_row, worked, everything)


def _is_pair(word: str) -> bool:
    # The length is checked first, since a long text is not a valid path.
    return "=" in word and not (len(word.encode(errors="replace")) < 256 and Path(word).exists())


def _typed_row(pairs: list[str], tables: "DerivedTables") -> dict[str, list[str]]:
    """The cells of `column=value` pairs. A misspelt column is an error, even with --partial."""
    ignored = (role.feature for role in tables.roles if role.kind == "ignored")
    columns = [*(each.name for each in tables.inputs), *ignored]
    row: dict[str, list[str]] = {}
    for pair in pairs:
        if "=" not in pair:
            raise NbsqlError(f"'{pair}' is not COLUMN=VALUE. Quote a value that has spaces.")
        # A column's name may hold `=` as well as its value, so each one is tried.
        cuts = {name_key(pair[:at]): pair[at + 1 :] for at, c in enumerate(pair) if c == "="}
        named = [column for column in columns if name_key(column) in cuts]
        if not named:
            raise NbsqlError(
                f"The model has no column '{pair.partition('=')[0]}'. It has {listed(columns)}."
            )
        column = max(named, key=len)
        if column in row:
            raise NbsqlError(f"Column '{column}' is given twice.")
        row[column] = [cuts[name_key(column)]]
    return row
