"""A live benchmark: a task is demonstrated once on a real app, done again in several ways, and judged by its database.

The tasks, their rewordings and their near misses are model-written. Nine of the apps are for development. The others
are set aside: their tasks were written without running the product on them, and they are run only to report.
"""
