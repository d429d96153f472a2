"""Fits the weights that ship in `provenance/instructions/weights.json`, and one set for each suite that leaves it out.

    python -m mcptaint.corpora.fitting DATA...

takes the same paths as `mcptaint eval`. It is seeded: the same signals and data give the same files.
"""
