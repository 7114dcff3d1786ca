"""Performing a stored episode again."""
