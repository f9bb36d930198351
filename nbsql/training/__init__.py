"""Training: the options, and the queries that count a table."""
