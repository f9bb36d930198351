"""The UDFs behind nb_tune."""

from nbsql.database.udfs.udf import Udf

UDFS: tuple[Udf, ...] = ()
