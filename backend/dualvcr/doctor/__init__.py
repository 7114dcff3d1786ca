"""Finding out whether a machine can run the product."""
