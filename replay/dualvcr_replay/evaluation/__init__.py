"""Whole tasks as tests for an agent: serving an archive, and judging a run by a workflow's evidence."""
