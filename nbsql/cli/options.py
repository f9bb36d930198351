"""The arguments and options that commands share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nbsql.cli import parsing
from nbsql.errors import NbsqlError
from nbsql.training.options import KIND_OPTIONS

if TYPE_CHECKING:
    from nbsql.api.model import Model
    from nbsql.cells.source import ReadOptions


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
class ReadFlags:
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
        from nbsql.cells.source import ReadOptions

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


Names = list[str] | None
_LISTS = ("features", "exclude", "vocabulary", *KIND_OPTIONS)


def _columns(help: str) -> Any:
    return Option(metavar="COLUMNS", help=help)


_Kinds: Any = make_dataclass(
    "_Kinds",
    [
        (option, Annotated[Names, _columns(about["help"])], None)
        for option, about in KIND_OPTIONS.items()
    ],
    frozen=True,
)


@dataclass(frozen=True)
class Training(_Kinds):  # type: ignore[misc]
    """Beside an option for each kind. Alpha and min_count are among the `Adjustments`."""

    features: Annotated[Names, _columns("Use only these columns.")] = None
    exclude: Annotated[Names, _columns("Leave these columns out.")] = None
    edges: Annotated[
        Names, Option(metavar="COLUMN=X,Y,...", help="Cut a column at these numbers.")
    ] = None
    pairs: Annotated[
        Names, Option(metavar="COLUMN,COLUMN", help="Count two columns together. Repeat for more.")
    ] = None
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="How many rows each row stands for.")
    ] = None
    case_sensitive: Annotated[
        bool | None, Option("--case-sensitive", help="Keep Yes and yes apart.")
    ] = None
    text_model: Annotated[
        str | None,
        Option(
            metavar="RULE",
            help="multinomial (default), binary, complement, bernoulli, presence, damped.",
        ),
    ] = None
    ngrams: Annotated[
        int | None, Option(metavar="N", help="2 counts adjacent pairs of words too.")
    ] = None
    letters: Annotated[
        int | None, Option(metavar="N", help="Count runs of N letters in words too, such as 4.")
    ] = None
    vocabulary: Annotated[Names, Option(metavar="WORDS", help="Count only these words.")] = None
    group_by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Keep each value's rows in one fold. '' for no groups."),
    ] = None
    tune: Annotated[
        bool | None, Option("--tune", help="Learn how much each feature should count.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as `nbsql.train` takes them."""
        given = vars(self) | {name: parsing.items(getattr(self, name)) for name in _LISTS}
        given["edges"] = parsing.edges(self.edges)
        given["pairs"] = self.pairs and [_pair(text) for text in self.pairs]
        return {name: value for name, value in given.items() if value is not None}

    @contextmanager
    def explaining_commas(self) -> Iterator[None]:
        """Where an error lists a column whose name was taken for a list, say how to name it."""
        try:
            yield
        except NbsqlError as error:
            for option in _LISTS:
                for text in getattr(self, option) or ():
                    if "," in text and f"'{text.lower()}'" in str(error).lower():
                        hint = f"""Quote a name that holds a comma: --{option} '"{text}"'"""
                        raise NbsqlError(f"{error} {hint}") from error
            raise


def _pair(text: str) -> list[str]:
    names = parsing.items([text]) or []
    if len(names) != 2:
        raise NbsqlError(f"--pairs takes two columns, as in --pairs outlook,windy, not {text!r}.")
    return names


def typed(options: Mapping[str, Any]) -> list[str]:
    """The words that give these options again on a command line."""
    words = []
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            words += [flag] if value is True else [flag, str(value)]
    return words
