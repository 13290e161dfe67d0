import asyncio
import json
import os

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

url = "http://127.0.0.1:8888/mcp/my-agent/"
headers = {"Authorization": "Bearer " + os.environ["HINDSIGHT_API_KEY"]}


async def main():
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as mcp,
    ):
        await mcp.call_tool("sync_retain", {"content": "Mara runs Node 20 on Debian."})
        found = await mcp.call_tool("recall", {"query": "What does Mara run?"})
        for memory in json.loads(found.content[0].text)["results"]:
            print(memory["text"])


asyncio.run(main())
