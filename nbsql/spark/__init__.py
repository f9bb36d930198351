"""Training and scoring where a Spark DataFrame lies."""
