"""A model from the figures of a textbook's problem, with no rows to count."""

from collections.abc import Mapping
from typing import Any

import duckdb

from nbsql.api.adjusting import as_setting
from nbsql.api.model import Model
from nbsql.database.sources import Data
from nbsql.engine.quoting import call
from nbsql.files import ReadOptions
from nbsql.model.formats import ColumnFormat
from nbsql.model.stored import StoredModel

# Values are taken as they are spelt, and the figures are left for nb_given to read.
_ROLES = {"class": "target", "value": "categorical"}
_READINGS = {"value": ColumnFormat("text", missing=())}


def given(
    data: object,
    priors: Mapping[Any, float | str] | str | None = None,
    target: str = "class",
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    read: ReadOptions | None = None,
) -> Model:
    """`nb_given`: a model from a table of given probabilities, means and spreads.

    The columns are `feature`, `class` (or the target's name), and either `value` and `probability`,
    or `mean` with `variance` or `stddev`. A figure or a prior may be written `2/9`. With no priors,
    they are equal.
    """
    with Data(data, con, read).open(_ROLES, formats=_READINGS) as (work, table):
        made = call("nb_given", table.name, priors=as_setting(priors), target=target)
        return Model(StoredModel.from_query(work, f"FROM {made}"), table.notes)
