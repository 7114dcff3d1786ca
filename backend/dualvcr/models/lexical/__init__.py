"""The model with no weights: word overlap with the task, and priors on what people do next."""
