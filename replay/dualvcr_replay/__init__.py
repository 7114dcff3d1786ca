"""Episodes, samples, file formats and scoring. Needs no torch, no Flask and no SQL."""
