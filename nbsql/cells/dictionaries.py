from nbsql.cells.convert import coded_view  # noqa: F401
from nbsql.cells.profile import encoded, encoded_batches  # noqa: F401
