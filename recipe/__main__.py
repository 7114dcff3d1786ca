"""`python -m recipe DATA`: train `lite` and put it into the package."""

from __future__ import annotations

import shutil

from dualvcr.cli.output import say
from dualvcr.models.checkpoint import LITE_FOLDER
from recipe.rebuild import rebuilt
from recipe.sources import Sources

if __name__ == "__main__":
    shutil.copytree(rebuilt("lite", Sources.from_command_line(__doc__)), LITE_FOLDER, dirs_exist_ok=True)
    say(f"Wrote {LITE_FOLDER}")
