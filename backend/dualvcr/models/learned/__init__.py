"""The small networks of `lite`, which read cues instead of text: the shortlist and the value reader."""
