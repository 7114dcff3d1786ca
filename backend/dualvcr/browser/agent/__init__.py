"""A model at work in a browser by itself."""
