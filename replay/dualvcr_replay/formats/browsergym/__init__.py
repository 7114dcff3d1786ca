"""Runs of BrowserGym agents: each step an accessibility tree in text, and an action in Python syntax."""
