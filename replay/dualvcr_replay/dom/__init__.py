"""The snapshot of a page, its index, and the roles and accessible names of its elements."""
