"""The sheets that people read, one a file; Classify has a file per block."""
