"""The ways out of an ambiguous file."""

from dataclasses import dataclass

from nbsql.errors import FileError


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None
    """The sheet to read."""
    missing: tuple[str, ...] | None = None
    """The markers of a missing cell, in place of the usual ones. Blank and `?` always count."""
    decimal: str | None = None
    """The decimal mark, `.` or `,`, for numbers such as `1,200` that can be read both ways."""
    header_row: int | None = None
    """The row that names the columns, counting from 1 as a spreadsheet does. 0 for none."""
    footer: int | None = None
    """How many rows at the end to leave out. 0 says that what looks like a totals row is data."""
    encoding: str | None = None
    """For text that is not UTF-8, UTF-16 or Windows-1252."""
    stray_rows: str | None = None
    """`skip` or `keep` rows that look like totals, notes or more column names."""

    def __post_init__(self) -> None:
        if self.missing is not None:
            markers = [self.missing] if isinstance(self.missing, str) else self.missing
            object.__setattr__(self, "missing", tuple(str(each).strip() for each in markers))
        if self.decimal not in (None, ".", ","):
            raise FileError(f"--decimal is '.' or ',', not {self.decimal!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise FileError(
                f"--header-row counts from 1, or is 0 for none, so it cannot be {self.header_row}."
            )
        if self.footer is not None and self.footer < 0:
            raise FileError(f"--footer is a number of rows, so it cannot be {self.footer}.")
        if self.stray_rows not in (None, "skip", "keep"):
            raise FileError(f"--stray-rows is skip or keep, not {self.stray_rows!r}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, UnicodeError):
                raise FileError(
                    f"--encoding {self.encoding!r} is unknown. Try a name such as cp1250."
                ) from None
