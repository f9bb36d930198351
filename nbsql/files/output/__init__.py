"""Write rows as CSV, Parquet or xlsx, in the likeness of their input."""
