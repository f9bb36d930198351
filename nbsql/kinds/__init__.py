"""The kinds of feature, and how each one's terms are derived from a stored model."""
