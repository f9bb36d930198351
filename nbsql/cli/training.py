"""The options of nb_train, which `train` and cross-validation share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, make_dataclass
from typing import Annotated, Any

from typer import Option

from nbsql.cli import parsing
from nbsql.errors import NbsqlError
from nbsql.training.options import KIND_OPTIONS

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
    sides = parsing.items([text]) or []
    if len(sides) != 2:
        raise NbsqlError(f"--pairs takes two columns, as in --pairs outlook,windy, not {text!r}.")
    return sides


def typed(options: Mapping[str, Any]) -> list[str]:
    """The words that give these options again on a command line."""
    words = []
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            words += [flag] if value is True else [flag, str(value)]
    return words
