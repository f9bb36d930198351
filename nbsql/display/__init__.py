"""A model in a notebook: HTML tables and plots."""
