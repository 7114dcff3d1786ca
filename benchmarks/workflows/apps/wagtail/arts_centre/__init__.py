"""The Wagtail project that is served. It runs in the app's own environment, and the benchmark never imports it."""
