"""The UDFs behind nb_cross_validate."""

from nbsql.database.udfs.udf import Udf

UDFS: tuple[Udf, ...] = ()
