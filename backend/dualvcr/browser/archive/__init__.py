"""Keeping a site's responses, and serving them to a browser that has no network."""
