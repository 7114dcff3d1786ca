"""The benchmark of `rerun`."""
