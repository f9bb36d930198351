"""The options of nb_train, which `train` and cross-validation share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from nbsql.cli import parsing
from nbsql.errors import NbsqlError

Names = list[str] | None
_LISTS = ("features", "exclude", "categorical", "numeric", "text", "binned", "vocabulary")


def _columns(help: str) -> Any:
    return Option(metavar="COLUMNS", help=help)


@dataclass(frozen=True)
class Training:
    """Alpha and min_count are among the `Adjustments`."""

    features: Annotated[Names, _columns("Use only these columns.")] = None
    exclude: Annotated[Names, _columns("Leave these columns out.")] = None
    categorical: Annotated[Names, _columns("Count these columns' values.")] = None
    numeric: Annotated[Names, _columns("Fit normal curves to these columns.")] = None
    text: Annotated[Names, _columns("Count these columns' words.")] = None
    binned: Annotated[Names, _columns("Cut these columns' numbers into bins.")] = None
    edges: Annotated[
        Names, Option(metavar="COLUMN=X,Y,...", help="Cut a column at these numbers.")
    ] = None
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="How many rows each row stands for.")
    ] = None
    case_sensitive: Annotated[
        bool | None, Option("--case-sensitive", help="Keep Yes and yes apart.")
    ] = None
    text_model: Annotated[
        str | None, Option(metavar="RULE", help="multinomial (the default), bernoulli or presence.")
    ] = None
    ngrams: Annotated[
        int | None, Option(metavar="N", help="2 counts adjacent pairs of words too.")
    ] = None
    vocabulary: Annotated[Names, Option(metavar="WORDS", help="Count only these words.")] = None
    tune: Annotated[
        bool | None, Option("--tune", help="Choose what is left open by cross-validation.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as `nbsql.train` takes them."""
        given = vars(self) | {name: parsing.items(getattr(self, name)) for name in _LISTS}
        given["edges"] = parsing.edges(self.edges)
        return {name: value for name, value in given.items() if value is not None}

    @contextmanager
    def explaining_commas(self) -> Iterator[None]:
        """Where an error lists a column whose name was taken for a list, say how to name it."""
        try:
            yield
        except NbsqlError as error:
            for option in _LISTS:
                for typed in getattr(self, option) or ():
                    if "," in typed and f"'{typed.lower()}'" in str(error).lower():
                        hint = f"""Quote a name that holds a comma: --{option} '"{typed}"'"""
                        raise NbsqlError(f"{error} {hint}") from error
            raise
