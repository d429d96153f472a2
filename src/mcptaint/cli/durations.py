"""Lengths of time on the command line, written as Go's tools write them, plus `d` for days."""

from __future__ import annotations

import argparse
import re

_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NUMBER = r"\d{1,9}(?:\.\d*)?|\.\d+"
_PART = rf"({_NUMBER})({'|'.join(_UNITS)})"


def duration(text: str) -> float:
    """An argparse type: `500ms`, `1m30s` or a bare number of seconds, as seconds."""
    spelled = f"{text}s" if re.fullmatch(_NUMBER, text) else text
    if not re.fullmatch(f"(?:{_PART})+", spelled):
        raise argparse.ArgumentTypeError(f"{text!r} is not a length of time, such as 500ms, 30s or 1m30s")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, spelled))
