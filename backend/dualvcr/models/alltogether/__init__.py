"""Chat models as predictors: AllTogether (Liu, Hu and Zhang), and two other ways to ask."""
