"""Splitting, comparing and formatting text in any script."""
