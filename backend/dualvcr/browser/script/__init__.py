"""Writing a workflow as a Playwright program."""
