"""What a model is: its stored rows, its derived tables and terms, and Bayes' rule."""
