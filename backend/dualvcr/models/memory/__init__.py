"""Memory: demonstrations help with similar tasks at once, with no training. It wraps any model."""
