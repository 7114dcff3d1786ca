"""The server's half of "Do the rest", by which the extension performs a workflow in the user's own browser."""
