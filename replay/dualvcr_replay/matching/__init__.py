"""Comparing two snapshots: which element of one is which of the other, and what an action has changed."""
