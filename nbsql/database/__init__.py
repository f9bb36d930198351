"""Connections, the UDFs on them, opening data, and saving models."""
