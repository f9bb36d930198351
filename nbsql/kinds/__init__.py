"""The kinds of feature, one a file, and how a stored model's terms are derived."""

from nbsql.kinds import binned, categorical, date, numeric, pair, poisson, text

KINDS = (categorical.KIND, numeric.KIND, poisson.KIND, binned.KIND, text.KIND, date.KIND, pair.KIND)
