"""Showing a session to its reviewer, and applying their edits."""
