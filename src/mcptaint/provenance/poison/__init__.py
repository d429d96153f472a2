"""Reads a tool definition for poison.

`hiding` and `orders` find signs, and `verdict` adds up those that stand close together. `obedience` tells
whether a call does what they ask. A verdict depends on the definition alone, so it can be cached.
"""
