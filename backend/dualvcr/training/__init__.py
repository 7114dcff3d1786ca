"""Training the stages of a model, calibrating it, and reproducing the Dual-VCR paper's tables."""
