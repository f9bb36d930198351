"""The commands that score rows: `predict` and `explain`."""

import sys
import tempfile
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import nbsql
from nbsql.cli import terminal
from nbsql.cli.options import (
    Adjustments,
    DataName,
    Db,
    Everything,
    Limit,
    ModelName,
    Partial,
    ReadFlags,
)
from nbsql.cli.progress import working
from nbsql.engine.names import name_key
from nbsql.errors import NbsqlError, UnseenValueWarning, listed
from nbsql.model.figures import count, counted

if TYPE_CHECKING:
    from nbsql.model.derived import DerivedTables


def predict(
    name: ModelName,
    data: DataName,
    *,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A CSV, TSV, Parquet or xlsx file to write or, with --db, a table.",
        ),
    ] = None,
    reasons: Annotated[
        int, Option(min=0, metavar="N", help="Add each prediction's N strongest reasons.")
    ] = 0,
    rank: Annotated[
        str | None,
        Option(
            metavar="CLASS",
            help="Sort the rows, likeliest of this class first, and give the reasons for it.",
        ),
    ] = None,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="With --rank, keep the first N rows.")
    ] = None,
    alternatives: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="Give the confidence and the next N likeliest classes, not every posterior.",
        ),
    ] = None,
    limit: Limit = 20,
    partial: Partial = False,
    db: Db = None,
    adjustments: Adjustments,
    read_flags: ReadFlags,
) -> None:
    """Add the predicted class and the posteriors to each row.

    Without -o, a terminal gets the first rows as a table, and a pipe gets all of them as CSV.
    """
    from nbsql.api.data import Data
    from nbsql.api.predicting import predict_to
    from nbsql.cli import outputs
    from nbsql.files.guard import PREDICTIONS, check_target
    from nbsql.files.table import names_table
    from nbsql.scoring.answers import PredictOptions

    asked = PredictOptions(reasons, alternatives, rank, top)
    with (
        outputs.database(db, outputs.access_for(output, db, data)) as con,
        tempfile.TemporaryDirectory(prefix="nbsql-") as folder,
    ):
        if not names_table(output, con):
            check_target(output, PREDICTIONS, name, data, db)
        preview = Path(folder, "scored.parquet") if not output and sys.stdout.isatty() else None
        target = output or preview
        with working("Predicting", prints=target is None):
            model = adjustments.apply(nbsql.load(name, con=con))
            notes = predict_to(model, Data(data, con, read_flags.options()), target, partial, asked)
        for note in notes:
            terminal.note(note)
        if preview:
            from nbsql.cli.views.rows import print_predictions

            print_predictions(preview, model.scorer, asked, limit)
    if output:
        terminal.note(f"Wrote {output}")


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
    read_flags: ReadFlags,
) -> None:
    """Print the calculation behind one row's prediction."""
    import pyarrow as pa

    from nbsql.api.data import Data
    from nbsql.api.predicting import read_inputs
    from nbsql.cli import outputs
    from nbsql.cli.views import layout
    from nbsql.cli.views.bars import print_reasons
    from nbsql.cli.views.calculation import calculate, print_calculation

    source = evidence[0] if len(evidence) == 1 and not _is_pair(evidence[0]) else None
    with outputs.database(db) as con, working("Explaining"), warnings.catch_warnings():
        # The calculation names this row's unseen values, and the other rows' do not matter.
        warnings.simplefilter("ignore", UnseenValueWarning)
        model = adjustments.apply(nbsql.load(name, con=con))
        data = source or pa.table(_typed_row(evidence, model.tables))
        rows = read_inputs(model, Data(data, con, read_flags.options()), partial)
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
