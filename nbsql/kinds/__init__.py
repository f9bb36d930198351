"""The kinds of feature, one a file, and how a stored model's terms are derived."""

from nbsql.kinds import binned, categorical, date, numeric, pair, text

KINDS = (categorical.KIND, numeric.KIND, binned.KIND, text.KIND, date.KIND, pair.KIND)
