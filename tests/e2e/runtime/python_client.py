"""Drives a server with the official Python client, and prints what it saw as JSON."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters, types


async def fill_in(_context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    content = {"color": "teal"} if "colour" in params.message else {"name": "Ada"}
    return types.ElicitResult(action="accept", content=content)


async def main(mode: str, target: str) -> None:
    server = target if target.startswith("http:") else StdioServerParameters(command=target, args=["--stdio"])
    progress: list[float] = []

    async def note(done: float, _total: float | None, _message: str | None) -> None:
        progress.append(done)

    async with Client(server, mode=mode, elicitation_callback=fill_in) as client:
        tools = await client.list_tools()
        total = await client.call_tool("sum", {"numbers": [1, 2.5]})
        refused = await client.call_tool("sum", {"numbers": "none"})
        await client.call_tool("test_tool_with_progress", progress_callback=note)
        asked = await client.call_tool("test_input_required_result_multi_round")
        resource = await client.read_resource("test://template/7/data")
        prompt = await client.get_prompt("test_simple_prompt")
        seen = {
            "version": client.protocol_version,
            "listsSum": any(tool.name == "sum" for tool in tools.tools),
            "total": total.structured_content,
            "refused": refused.is_error,
            "progress": progress,
            "asked": asked.content[0].text,
            "resourceId": json.loads(resource.contents[0].text)["id"],
            "promptRole": prompt.messages[0].role,
        }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
