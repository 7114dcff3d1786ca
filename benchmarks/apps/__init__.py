"""Real apps that others wrote, with tasks that a script performs as a person would."""
