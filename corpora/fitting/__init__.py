"""Fits the weights in `detect/orders/weights.json`, and one set for each source that leaves it out.

    python -m corpora.fitting DATA...

takes the same paths as `mcptaint eval`, from the root of a checkout. The same facts and data give the same files.
"""
