"""The hidden formulas that encode and score a row, and that count the Data sheet's rows."""
