"""Storing recordings and imports, and reading them back as episodes."""
