"""Writing an episode as a Playwright program."""
