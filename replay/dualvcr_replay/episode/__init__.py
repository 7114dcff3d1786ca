"""What happened: a task, and the steps that were taken for it. No file format owns these types."""
