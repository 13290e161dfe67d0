"""The plugin's tools, as Hermes has registered them. They are coroutines, and Hermes itself does not await them."""

import asyncio
import json

from hermes_cli.plugins import discover_plugins
from tools.registry import registry

discover_plugins()
CALLS = {
    "hindsight_retain": {"content": "Tobias Lindqvist plays the cello."},
    "hindsight_recall": {"query": "Who plays the cello?"},
    "hindsight_reflect": {"query": "Who plays the cello?"},
}


async def awaited():
    return {tool: json.loads(await registry.get_entry(tool).handler(arguments)) for tool, arguments in CALLS.items()}


dispatched = json.loads(registry.dispatch("hindsight_recall", CALLS["hindsight_recall"]))
print(json.dumps(asyncio.run(awaited()) | {"dispatched": dispatched}))
