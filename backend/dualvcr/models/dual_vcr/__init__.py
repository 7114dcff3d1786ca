"""Dual-VCR (Kil et al. 2024): a ranker and a predictor that read each element with its visual neighbours."""
