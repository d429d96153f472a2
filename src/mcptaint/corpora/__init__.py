"""Labelled sessions, and everything that knows a particular benchmark. The detector imports none of it.

`cases(*paths)` yields the labelled cases of whatever corpora the paths hold; `batches` is the same in
pieces that other processes can work on.
"""

from mcptaint.corpora.layouts import batches, cases

__all__ = ["batches", "cases"]
