"""The hidden formulas that score a row, shared by the Classify and Batch sheets."""
