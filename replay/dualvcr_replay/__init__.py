"""Samples, Mind2Web files and scoring. Needs no torch, no Flask and no SQL."""
