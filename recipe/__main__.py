"""`python -m recipe DATA`: train `lite` and put it into the package."""

from __future__ import annotations

from dualvcr.cli.output import say
from dualvcr.models.checkpoint import write_checkpoint
from dualvcr.models.presets import LITE_FOLDER
from recipe.rebuild import rebuild_lite
from recipe.sources import Sources

if __name__ == "__main__":
    write_checkpoint(rebuild_lite(Sources.from_command_line(__doc__)), LITE_FOLDER)
    say(f"Wrote {LITE_FOLDER}")
