"""A small travel site to try dualvcr on, and tasks to do there."""
