"""Rebuilds the trained parts of `lite`. docs/model-card.md describes the data and the method."""
