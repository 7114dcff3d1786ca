"""The paper's models on a bare GPU machine: torch, transformers, peft, lxml and NumPy, and no network."""

import sys
from pathlib import Path

# There, dualvcr is a checkout that cannot be installed.
sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("backend", "replay")]
