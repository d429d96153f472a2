"""Sockets, threads and child processes. Nothing that scans a log imports this package."""
