"""The commands, each a function of its own name."""
