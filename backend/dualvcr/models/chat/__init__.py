"""Chat models as predictors: AllTogether, and MindAct's multiple choice."""
