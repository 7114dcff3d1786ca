"""Vision-language models as the predictor: a screenshot goes in, and an action comes out."""
