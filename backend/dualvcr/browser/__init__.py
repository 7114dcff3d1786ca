"""Chromium with the extension, driven through Playwright."""
