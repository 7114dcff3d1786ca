"""MiniWoB++ (Liu et al. 2018), played with the real extension. Its pages come from the `miniwob` package."""
