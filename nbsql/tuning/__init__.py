"""Learning a tuned model's bins, powers, offsets and pairs from a sample of rows."""
