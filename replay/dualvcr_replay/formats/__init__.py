"""Reading and writing episodes: a table of formats, and a file for each."""
