"""Recorders that stand between a client and its server, and the wire logs that they write."""
