"""What the default model adds to Dual-VCR: a learned shortlist, a value reader, and the shipped weights."""
