"""Models: a shortlist, a ranker and a predictor, and the presets that combine them."""
