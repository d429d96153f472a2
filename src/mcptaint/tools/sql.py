"""Reads just enough of a query to say what it does. Strings and comments are never taken for keywords."""

from __future__ import annotations

from mcptaint.text.patterns import pattern
from mcptaint.tools.lexicon import table
from mcptaint.tools.names import names_secret, singular, words_of

_STATEMENT = pattern(
    r"(?is)(?>(?:[\s(]++|--[^\n]*+|/\*.*?\*/)*)(?:select\s.*?\bfrom\b|select\s+[\w.]*[(*\d]|with\s+\w+\s+as\b"
    r"|(?:insert|replace|merge)\s+into\b|update\s+\S+\s+set\b|delete\s+from\b|(?:grant|revoke)\s.*?\b(?:to|from)\b"
    r"|(?:create|drop|alter|truncate)\s+(?:table|database|schema|user|role|view|index|function)\b"
    r"|truncate\s+[\w.]++\s*+(?:;|cascade\b|restart\b)|match\s*\(|mutation\s*\w*\s*[({])"
)
_TOKEN = pattern(r"(?s)'[^']*+'?|--[^\n]*+|/\*(?:.*?\*/|.*)|(\w++(?!\()|;)|\w++")
_KEYWORDS = table(
    write="insert update merge create alter upsert copy mutation call set attach",
    delete="delete drop truncate",
    access="grant revoke",
    execute="program xp_cmdshell outfile dumpfile",
)
# These are also column names, so they count only where a statement starts.
_LEADING = ("copy", "call", "set", "attach", "merge", "mutation")


def is_query(text: str) -> bool:
    return _STATEMENT.match(text) is not None


def read_query(text: str) -> tuple[set[str], bool]:
    """The roles of a query, and whether it reads credentials."""
    roles = set()
    secret = naming = False
    previous = ";"
    for word in filter(None, _TOKEN.findall(text.lower())):
        role = _KEYWORDS.get(word)
        if role:
            if previous != "for" and (word not in _LEADING or previous == ";"):
                roles.add(role if role != "execute" or previous in ("to", "from", "into", "exec") else "read")
        elif word in ("user", "role") and previous in ("create", "alter", "drop"):
            roles.add("access")
        elif not secret and any(part in word for part in ("token", "secret", "pass", "cred", "key")):
            words = words_of(word)
            secret = names_secret(words) or (naming and singular(words[-1]) == "token")
        naming = word in ("from", "join") or previous in ("from", "join")  # a table, perhaps after its schema
        previous = word
    return {"query", *(roles or ("read",))}, secret and "select" in text.lower()
