"""Connections, the UDFs on them, scoring an open table, and saving models."""
