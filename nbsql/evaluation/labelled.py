"""The rows that cross-validation deals, held in memory."""

from dataclasses import dataclass
from typing import Self

import duckdb
import numpy as np
import pyarrow as pa

from nbsql.engine.arrays import Flags, to_arrow, whole
from nbsql.engine.names import name_key
from nbsql.engine.quoting import identifier
from nbsql.errors import NbsqlError, listed
from nbsql.evaluation.folds import Folds
from nbsql.evaluation.outcomes import weights_of
from nbsql.model.bayes import Indexes
from nbsql.model.terms import Floats
from nbsql.scoring.loaded import LoadedModel
from nbsql.training.digests import digests
from nbsql.training.options import TrainOptions


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """The rows that have a class and a weight."""

    cells: pa.Table
    """Their columns, with each class spelt as the model shows it."""
    classes: Indexes
    weights: Floats
    blocks: Indexes
    """The block that each was dealt to."""

    @classmethod
    def read(
        cls,
        con: duckdb.DuckDBPyConnection,
        source: str,
        model: LoadedModel,
        folds: Folds,
        every_column: bool = False,
    ) -> Self:
        """The rows of the view `source`, which `model` has counted, with the columns it uses."""
        tables, view = model.tables, con.sql(f"FROM {source}")
        names = {name_key(name): name for name in view.columns}
        if folds.column is not None and name_key(folds.column) not in names:
            raise NbsqlError(
                f"There is no column '{folds.column}' to make folds by. The columns are"
                f" {listed(view.columns)}."
            )
        used = [names[name_key(name)] for name in TrainOptions.like(model.stored, tables).roles]
        dealt_by = [] if folds.column is None else [names[name_key(folds.column)]]
        wanted = view.columns if every_column else dict.fromkeys(used + dealt_by)
        found = view.select(", ".join(map(identifier, wanted))).to_arrow_table()
        columns = {name: whole(found[name]) for name in wanted}
        # Labels are digested, counted and looked up several times over, which is quicker by code.
        for name in (names[name_key(i.name)] for i in tables.inputs if i.read_as == "label"):
            if name not in dealt_by and pa.types.is_string(columns[name].type):
                columns[name] = columns[name].dictionary_encode()
        target = names[name_key(tables.settings.target)]
        classes = model.scorer.class_indexes(columns[target])
        weights = weights_of(model.scorer, found)
        columns[target] = pa.DictionaryArray.from_arrays(
            to_arrow(classes, classes < 0), model.scorer.labels
        )
        cells = pa.table(columns)
        if not (kept := (classes >= 0) & (weights > 0)).all():
            cells, classes, weights = cells.filter(to_arrow(kept)), classes[kept], weights[kept]
        # Tuning may take up a date that the untuned model leaves out.
        dates = [
            f.name
            for f in cells.schema
            if pa.types.is_date(f.type) or pa.types.is_timestamp(f.type)
        ]
        contents = digests(cells[name] for name in sorted({*used, *dates}, key=name_key))
        blocks = folds.deal(classes, contents, whole(cells[dealt_by[0]]) if dealt_by else None)
        return cls(cells, classes, weights, blocks)

    def where(self, chosen: Flags) -> tuple[pa.Table, Indexes, Floats]:
        """The cells, classes and weights of some of the rows."""
        places = np.flatnonzero(chosen)
        return self.cells.take(to_arrow(places)), self.classes[places], self.weights[places]
