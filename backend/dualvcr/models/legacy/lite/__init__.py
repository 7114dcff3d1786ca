"""The shortlist and the value reader of release 0.1.0, for checkpoints whose features have version 1.

Such checkpoints must predict as they always did, so nothing here is to be improved.
"""
