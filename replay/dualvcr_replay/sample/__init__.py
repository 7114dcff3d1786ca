"""What a model sees and says, and the way from a browser capture to a Page."""
