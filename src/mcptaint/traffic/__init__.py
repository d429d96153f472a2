"""Recordings of MCP traffic: their protocol health, and their other forms."""
