"""Labelled sessions, and everything that knows a particular benchmark. The detector imports none of it."""
