"""Numbers as people write them: `1,200.50`, `1.200,50 €`, `(300)`, `12%`, `125K`.

The functions take and return SQL. A cell must have lost its outer spaces.
"""

from nbsql.engine.quoting import literal

OTHER_MARK = {".": ",", ",": "."}
UNIT = r"[$€£¥₹%]|USD|EUR|GBP|CHF"

_SPACE = r"[ \x{A0}\x{202F}\x{2009}]"
_CURRENCY = r"(?:[$€£¥₹]|USD|EUR|GBP|CHF)"
_SIGN = "[-+−]"
_EXPONENT = r"(?:[eE][-+]?\d+)"


def matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {literal(pattern)})"


def plain_pattern(marks: str) -> str:
    """A number that needs no more than a cast, with one of these decimal marks or none."""
    fraction = rf"(?:[{marks}]\d+)?{_EXPONENT}?" if marks else ""
    return rf"-?(?:0|[1-9]\d{{0,14}}){fraction}"


def written_pattern(mark: str) -> str:
    """Any number with this decimal mark, or with none."""
    other = OTHER_MARK[mark]
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{other}'’]|{_SPACE})\d{{3}})+"
    if mark == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # Lakhs and crores.
    bare = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)"
    amount = rf"(?:{bare}|(?:{grouped})(?:[{mark}]\d+)?)(?:{_SPACE}?(?:[kKM]|bn))?"
    before = rf"(?:{_SIGN}?{_CURRENCY}{_SPACE}*|{_CURRENCY}{_SPACE}*{_SIGN}|{_SIGN})?"
    dressed = rf"{before}{amount}(?:{_SPACE}?(?:{_CURRENCY}|%))?"
    return rf"{dressed}|(?:{_CURRENCY}{_SPACE}*)?\({dressed}\)|{_SIGN}?{bare}{_EXPONENT}"


def plain_value(cell: str, mark: str) -> str:
    text = cell if mark == "." else f"replace({cell}, ',', '.')"
    return f"try_cast({text} AS DOUBLE)"


def written_value(cell: str, mark: str) -> str:
    """The cell as a DOUBLE, or NULL. `mark` settles only what could be read both ways."""
    readings = " ".join(
        f"WHEN {matches(cell, written_pattern(each))} "
        f"THEN replace(regexp_replace({cell}, '[^0-9{each}]', '', 'g'), ',', '.')"
        for each in (mark, OTHER_MARK[mark])
    )
    sign = f"if(regexp_matches({cell}, '[-−(]'), '-', '')"
    # A power of ten in the text is exact, where 7 * 0.01 is not 0.07.
    power = (
        f"CASE regexp_extract({cell}, '[kKM%]|bn') WHEN '' THEN '' "
        "WHEN '%' THEN 'e-2' WHEN 'M' THEN 'e6' WHEN 'bn' THEN 'e9' ELSE 'e3' END"
    )
    scientific = matches(cell, rf"{_SIGN}?[\d.,]+{_EXPONENT}")
    return (
        f"try_cast(CASE WHEN {scientific} THEN translate({cell}, ',−', '.-') "
        f"ELSE {sign} || CASE {readings} END || {power} END AS DOUBLE)"
    )
