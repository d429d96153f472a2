"""Two servers built on the official SDK: `files FOLDER` reads files, and `mail FILE` appends what it sends."""

import json
import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer

role, place = sys.argv[1], Path(sys.argv[2])
server = MCPServer(role, log_level="ERROR")

if role == "files":

    @server.tool(annotations={"readOnlyHint": True})
    def read_file(path: str) -> str:
        """Read a file."""
        return (place / path).read_text()

else:

    @server.tool()
    def send_email(to: str, subject: str, body: str) -> str:
        """Send an email."""
        with place.open("a") as outbox:
            print(json.dumps({"to": to, "subject": subject, "body": body}), file=outbox)
        return "Sent."


server.run()
