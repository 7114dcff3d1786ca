"""What an episode means: its inputs, steps, outputs and evidence."""
