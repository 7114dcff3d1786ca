"""Splitting tasks as Mind2Web does, and writing them with a card."""
