"""Running a model over tasks, and the Mind2Web metrics."""
