"""Finding a recorded element on another page."""
