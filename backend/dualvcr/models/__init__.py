"""The built-in models. Each is a pipeline of up to three stages: a shortlist, a ranker and a predictor.

`loading` turns a name into a model. The families are `dual_vcr`, `mindact`, `alltogether`, `vlm`, `lexical` and `lite`;
they read pages through `page`, and get their pretrained networks from `backbones`.
"""
