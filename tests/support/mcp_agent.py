"""An agent that drives the browser through Playwright MCP. A script stands in for the model that would call the tools.

Each argument is `ROLE:NAME` for a click, or `ROLE:NAME:TEXT` to type. The last is a pattern whose group is the answer.
"""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters

SERVER = Path(__file__).parents[2] / "node_modules" / "@playwright" / "mcp" / "cli.js"


async def main(*moves, answer, folder):
    arguments = [str(SERVER), "--cdp-endpoint", os.environ["DUALVCR_CDP_URL"]]
    async with Client(StdioServerParameters(command="node", args=arguments, cwd=folder)) as client:

        async def find(pattern):
            while not (found := re.search(pattern, (await client.call_tool("browser_snapshot", {})).content[0].text)):
                await asyncio.sleep(0.2)
            return found[1]

        for role, name, *text in (move.split(":") for move in moves):
            target = {"target": await find(rf'{role} "{name}".*?\[ref=(\w+)\]')}
            await client.call_tool(*("browser_type", target | {"text": text[0]}) if text else ("browser_click", target))
        print(await find(answer))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(*sys.argv[1:-1], answer=sys.argv[-1], folder=folder))
