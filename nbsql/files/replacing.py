from nbsql.files.guard import ChangedMeanwhile, FilePath, user_path

__all__ = ["ChangedMeanwhile", "FilePath", "user_path"]
