"""MCP without I/O: bytes and parsed messages go in, and the caller owns files, sockets and clocks.

Nothing is imported here, so that a scan loads only the modules that it uses.
"""
