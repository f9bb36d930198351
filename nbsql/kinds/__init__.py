"""The kinds of feature, and how each one's terms are derived from a stored model."""

from nbsql.kinds.kind import Kind

KINDS = (
    Kind("categorical", "categorical", "label", "counts"),
    Kind("numeric", "numeric", "number", "moments"),
    Kind("binned", "binned", "number", "bins"),
    Kind("text", "text", "text", "words"),
    Kind("date", "dates", "date", "counts"),
    Kind("pair", "pairs", None, "joint"),
)
