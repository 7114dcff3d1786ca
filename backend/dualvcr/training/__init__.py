"""Fitting rankers and predictors."""
