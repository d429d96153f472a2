"""Hostile text, made fit for a terminal or a CI log.

Whatever came from a log, a server or a file name goes through `safe` before it is printed.
"""

from __future__ import annotations

import os
from typing import TextIO

from mcptaint.text.patterns import pattern

# GitHub's runner obeys `::name` after any indentation and `##[name]` anywhere in a line; Azure Pipelines
# and TeamCity obey `##vso[` and `##teamcity[`. A `::` elsewhere is left alone: it is C++, Rust or IPv6.
_COLON_COMMAND = pattern(
    r"(?im)(^[^\S\n]*+:|:(?=:(?:error|warning|notice|debug|(?:end)?group|echo|(?:add|set|save|stop|remove)-))):"
)
_HASH_COMMAND = pattern(r"(?i)#(?=#(?:vso|teamcity)?\[)#")
_STYLES = {"bold": 1, "dim": 2, "underline": 4, "reverse": 7}
_STYLES |= {"red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36}


def visible(text: str) -> str:
    """One line, with controls, bidi marks, invisible characters and lone surrogates shown as escapes."""
    if text.isprintable():
        return text
    return text.translate({ord(char): ascii(char)[1:-1] for char in set(text) if not char.isprintable()})


def defuse(text: str, colon: str = r"\x3a", hash: str = r"\x23") -> str:
    """Break up what a CI runner would take for a command, using the medium's own spelling of `:` and `#`."""
    if "::" in text:
        text = _COLON_COMMAND.sub(lambda match: match[1] + colon, text)
    if "##" in text:
        text = _HASH_COMMAND.sub(lambda _: "#" + hash, text)
    return text


def safe(text: str) -> str:
    """One line that neither a terminal nor a CI runner acts on."""
    if text.isprintable() and "::" not in text and "##" not in text:  # a report asks this of every field
        return text
    return defuse(visible(text))


def safe_lines(text: str) -> str:
    """Like `safe`, but line breaks stay."""
    return "\n".join(safe(line.removesuffix("\r").expandtabs(4)) for line in text.split("\n"))


def wants_colour(stream: TextIO) -> bool:
    """Whether `stream` is a terminal whose user has not opted out (https://no-color.org)."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not stream.isatty():
        return False
    # The classic Windows console prints escape sequences as they are; its successors announce themselves.
    return os.name != "nt" or any(name in os.environ for name in ("WT_SESSION", "TERM", "TERM_PROGRAM"))


def paint(text: str, style: str) -> str:
    """`text` in a style such as "bold red"."""
    return f"\x1b[{';'.join(str(_STYLES[word]) for word in style.split())}m{text}\x1b[0m" if text else ""


def count(number: int, noun: str) -> str:
    """A number with its noun: "1 file", "1,200 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
