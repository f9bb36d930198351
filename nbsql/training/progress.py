from nbsql.training import Progress, silent

__all__ = ["Progress", "silent"]
