"""The named features that the learned shortlist and the value reader get in place of text."""
