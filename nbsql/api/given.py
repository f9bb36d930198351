from nbsql.api.model import given as given
