"""Runs the official Python client: `python python.py PLAN`. See tests/official_clients.rs for the plan."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def transport(plan):
    if "url" in plan:
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {plan['token']}"}, timeout=60)
        return streamable_http_client(plan["url"], http_client=http)
    return StdioServerParameters(command=plan["command"][0], args=plan["command"][1:], env=dict(os.environ))


async def main(plan):
    seen = {"results": [], "progress": []}

    async def on_progress(progress, _total, _message):
        seen["progress"].append(int(progress))

    async with Client(transport(plan), mode=plan["mode"]) as client:
        seen["revision"] = client.protocol_version
        seen["tools"] = [tool.name for tool in (await client.list_tools()).tools]
        for call in plan["calls"]:
            result = await client.call_tool(call["name"], call["arguments"], progress_callback=on_progress)
            seen["results"].append({"failed": bool(result.is_error), "text": result.content[0].text})
    print(json.dumps(seen))


asyncio.run(main(json.loads(sys.argv[1])))
