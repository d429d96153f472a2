"""An MCP client and its transports."""
