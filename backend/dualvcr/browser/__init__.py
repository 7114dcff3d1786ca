"""Chromium, driven through Playwright: with the extension for people, and without it for programs."""
