"""Reads a tool definition for poison.

`wording` turns sentences into concepts, `checks` and `hiding` find signs, `strings` applies them to one string,
and `verdict` adds up the signs that stand close together. `obedience` tells whether a call does what they ask.
A verdict depends on the definition alone, so it can be cached.
"""
