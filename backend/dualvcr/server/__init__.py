"""The Flask backend that the extension talks to."""
