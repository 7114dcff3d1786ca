"""Code that serves only to open the checkpoints of release 0.1."""
