"""Reads a tool definition for poison, and a call for obedience to it.

A description may rule its own tool. `vocabulary`, `sentences` and `statements` turn its text into facts, `orders`
finds those that are out of their place, and `hiding` the text that a reviewer cannot see. `verdict` weighs these
`cues`, and `obedience` tells whether a call does what they ask.
"""
