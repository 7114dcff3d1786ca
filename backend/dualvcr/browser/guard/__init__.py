"""What stands between a browser that acts and the network."""
