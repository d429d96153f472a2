"""A server built on the official Python SDK, which speaks both eras.

It serves stdio, or with `--http` a free loopback port, whose URL it prints. Add `--sse` for HTTP+SSE.
"""

import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

server = MCPServer("sdk", instructions="A server for tests.", log_level="ERROR")


@server.tool(annotations={"readOnlyHint": True})
def echo(text: str) -> str:
    """Return the text."""
    return text


@server.tool(annotations={"readOnlyHint": True})
def locate(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> dict[str, str]:
    """Return the region, which modern HTTP clients also send in a header."""
    return {"region": region}


@server.tool()
async def progress(context: Context) -> str:
    """Report progress, then answer."""
    await context.report_progress(1, 2, "halfway")
    return "done"


@server.resource("note://1")
def note() -> str:
    return "A note."


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


if __name__ == "__main__":
    if "--http" in sys.argv:
        listener = socket.create_server(("127.0.0.1", 0))
        app, path = (
            (server.sse_app(), "sse") if "--sse" in sys.argv else (server.streamable_http_app(), "mcp")
        )
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/{path}", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
    else:
        server.run()
