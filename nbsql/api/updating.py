"""Adding rows to a model."""

from collections.abc import Mapping
from typing import Any

from nbsql.api.data import Data, known_values, trained_formats
from nbsql.scoring import LoadedModel
from nbsql.training import train
from nbsql.training.options import Names


def update(model: LoadedModel, data: Data) -> train.Trained:
    """The model of its own rows and these, which are read as those were."""
    stored, tables = model.stored, model.tables

    def open_rows(roles: Mapping[str, str], others: Names) -> Any:
        formats = trained_formats(roles, stored.formats)
        return data.open(roles, others, formats, tables.inputs, known_values(tables))

    return train.update(open_rows, stored, tables)
