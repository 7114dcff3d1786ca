"""Letting an agent try whole tasks in a browser, and watching what it does."""
