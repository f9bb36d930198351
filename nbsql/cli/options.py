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
Excel = Annotated[str | None, Option(metavar="BOOK.xlsx", help="Write the workbook too.")]
Partial = Annotated[bool, Option("--partial", help="Treat an absent column as missing.")]
Everything = Annotated[bool, Option("--all", help="Leave out no class, value or word.")]
Limit = Annotated[int, Option(min=1, metavar="N", help="The most rows to show on a terminal.")]


@dataclass(frozen=True)
class Reading:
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
    min_count: Annotated[
        float | None, Option(metavar="N", help="Skip words seen fewer times than this.")
    ] = None
    priors: Annotated[
        list[str] | None,
        Option(metavar="CLASS=P,...", help="Priors for all classes, in place of their shares."),
    ] = None
    costs: Annotated[
        list[str] | None,
        Option(metavar="ACTUAL:PREDICTED=C,...", help="What errors cost. The others cost 1."),
    ] = None
    min_confidence: Annotated[
        str | None, Option(metavar="P", help="Predict nothing if no posterior reaches this.")
    ] = None

    def __post_init__(self) -> None:
        self._decisions()  # A slip of the keyboard shows before the long work, not after it.

    def _decisions(self) -> tuple[dict[str, float] | None, dict[str, float] | None, float | None]:
        costs = parsing.numbered("--costs", self.costs, "ACTUAL:PREDICTED=COST")
        for pair in costs or ():
            if ":" not in pair:
                raise NbsqlError(
                    f"--costs needs two classes, as in ACTUAL:PREDICTED, not '{pair}'."
                )
        confidence = self.min_confidence
        return (
            parsing.numbered("--priors", self.priors, "CLASS=PRIOR"),
            costs,
            None if confidence is None else parsing.number("--min-confidence", confidence),
        )

    @property
    def smoothing(self) -> dict[str, Any]:
        """The settings that nb_train takes too, so that tuning leaves a given one alone."""
        return {"alpha": self.alpha, "min_count": self.min_count}

    @property
    def decides(self) -> bool:
        return any(setting is not None for setting in self._decisions())

    def apply(self, model: "Model") -> "Model":
        if all(value is None for value in vars(self).values()):
            return model
        priors, costs, min_confidence = self._decisions()
        entries = []
        for pair, cost in (costs or {}).items():
            actual, predicted = parsing.class_pair(pair, model.tables.classes.labels)
            entries.append({"actual": actual, "predicted": predicted, "cost": cost})
        return model.adjust(
            alpha=self.alpha,
            min_count=self.min_count,
            priors=priors,
            costs=None if costs is None else entries,
            min_confidence=min_confidence,
        )
