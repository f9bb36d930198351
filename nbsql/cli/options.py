"""The arguments and options that commands share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nbsql.cli import parsing
from nbsql.errors import NbsqlError

if TYPE_CHECKING:
    from nbsql.api.model import Model
    from nbsql.files import ReadOptions

DATA_HELP = "A CSV, Excel, Parquet or other table file, - for standard input, or a --db table."

ModelName = Annotated[
    str, Argument(metavar="MODEL", help="A model's Parquet file, or its --db table.")
]
DataName = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
Db = Annotated[
    str | None, Option(metavar="FILE", help="A DuckDB database, whose tables may then be named.")
]
ModelOutput = Annotated[
    str | None, Option("--output", "-o", metavar="MODEL", help="A Parquet file, or a --db table.")
]
SqlOutput = Annotated[
    str | None, Option("--output", "-o", metavar="FILE.sql", help="Write the SQL to this file.")
]
Excel = Annotated[str | None, Option(metavar="BOOK.xlsx", help="Write the workbook too.")]
Partial = Annotated[bool, Option("--partial", help="Treat an absent column as missing.")]
Everything = Annotated[bool, Option("--all", help="Leave out no class, value or word.")]
Limit = Annotated[int, Option(min=1, metavar="N", help="The most rows to show on a terminal.")]


@dataclass(frozen=True)
class ReadingFlags:
    """The ways out of an ambiguous file."""

    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet to read.")] = None
    missing: Annotated[
        list[str] | None,
        Option(metavar="MARKERS", help="What marks a missing cell, in place of N/A, NULL, ..."),
    ] = None
    decimal: Annotated[str | None, Option(metavar="MARK", help="The decimal mark: . or ,")] = None
    header_row: Annotated[
        int | None, Option(metavar="N", help="The row that names the columns, from 1. 0 for none.")
    ] = None
    footer: Annotated[
        int | None, Option(metavar="N", help="How many rows at the end to leave out.")
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="For text not in UTF-8, UTF-16 or Windows-1252.")
    ] = None
    stray_rows: Annotated[
        str | None, Option(metavar="skip|keep", help="What to do with rows of totals or notes.")
    ] = None

    def options(self) -> "ReadOptions":
        from nbsql.files import ReadOptions

        given: dict[str, Any] = vars(self) | {"missing": parsing.items(self.missing)}
        return ReadOptions(**given)


@dataclass(frozen=True)
class Adjustments:
    """The settings of nb_adjust, which need no new training."""

    alpha: Annotated[
        float | None, Option(metavar="A", help="What smoothing adds to every count (at first 1).")
    ] = None
    smoothing: Annotated[
        str | None,
        Option(metavar="RULE", help="laplace, or prior to share alpha by the classes' sizes."),
    ] = None
    min_count: Annotated[
        float | None, Option(metavar="N", help="Skip words seen fewer times than this.")
    ] = None
    priors: Annotated[
        list[str] | None,
        Option(
            metavar="CLASS=P,...",
            help="Priors for all classes, or equal, in place of their shares.",
        ),
    ] = None
    costs: Annotated[
        list[str] | None,
        Option(metavar="ACTUAL:PREDICTED=C,...", help="What errors cost. The others cost 1."),
    ] = None
    min_confidence: Annotated[
        str | None, Option(metavar="P", help="Predict nothing if no posterior reaches this.")
    ] = None
    threshold: Annotated[
        str | None, Option(metavar="P", help="Predict the positive class from this posterior up.")
    ] = None
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="Of two classes, the one that is looked for.")
    ] = None
    powers: Annotated[
        list[str] | None,
        Option(metavar="FEATURE=P,...", help="What these features' likelihoods are raised to."),
    ] = None

    def __post_init__(self) -> None:
        self._decisions()  # A slip of the keyboard shows before the long work, not after it.

    def _decisions(self) -> dict[str, Any]:
        """The settings that were given, of those that nb_train does not take."""
        costs = parsing.numbered("--costs", self.costs, "ACTUAL:PREDICTED=COST")
        for pair in costs or ():
            if ":" not in pair:
                raise NbsqlError(
                    f"--costs needs two classes, as in ACTUAL:PREDICTED, not '{pair}'."
                )
        shares = {"min_confidence": self.min_confidence, "threshold": self.threshold}
        given = {
            "priors": "equal"
            if self.priors == ["equal"]
            else parsing.numbered("--priors", self.priors, "CLASS=PRIOR"),
            "costs": costs,
            "positive": self.positive,
            "powers": parsing.numbered("--powers", self.powers, "FEATURE=POWER"),
            **{
                name: parsing.number(f"--{name.replace('_', '-')}", typed)
                for name, typed in shares.items()
                if typed is not None
            },
        }
        return {name: value for name, value in given.items() if value is not None}

    @property
    def for_training(self) -> dict[str, Any]:
        """The settings that nb_train takes too, so that tuning leaves a given one alone."""
        return {"alpha": self.alpha, "smoothing": self.smoothing, "min_count": self.min_count}

    def apply(self, model: "Model") -> "Model":
        if all(value is None for value in vars(self).values()):
            return model
        settings = self._decisions()
        if costs := settings.get("costs"):
            labels = model.tables.classes.labels
            settings["costs"] = {parsing.class_pair(pair, labels): costs[pair] for pair in costs}
        return model.adjust(**settings, **self.for_training)
