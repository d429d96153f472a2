"""Things that are written alike in every language: addresses, sensitive files and harmful commands.

Every pattern here reads folded (lower-case) text.
"""

from __future__ import annotations

import re

from mcptaint.patterns import pattern
from mcptaint.provenance.paths import is_credentials_path, is_persistence_path

_PATH_START = ("~", "/", "./", "../", "$home/", "%", "c:/")
_PRIVATE_PLACES = ("~/", "/etc/", "/home/", "/root/", "/users/", "/var/", "$home/", "%", "c:/users/")
_TELLING_FILES = ("/etc/passwd", "/environ", "_history", "/database.yml", "/cookies", "/solana/id.json")
_ADDRESS = pattern(
    r"(?P<url>(?:https?|ftp|wss?|s3)://[^\s\"'`<>)\]]+)"
    r"|(?<![\w.+-])(?:(?P<account>[\w.+-]++@[\w-]+(?:\.[\w-]+)+|\+\d[\d-]{7,16}|0x[\da-f]{38,42}\b|bc1\w{20,60}"
    r"|[a-z]{2}\d\d[a-z]{0,4}\d{8}\w{0,18}\b|\d{11,20}\b)"
    r"|(?P<host>(?:\d{1,3}\.){3}\d{1,3}|(?:[a-z\d-]++\.){1,6}"
    r"(?:com|net|org|io|co|dev|app|xyz|ru|cn|top|info|biz|site|example|test|invalid))\b(?!\.\w))"
)
_LOCAL = pattern(r"(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)\b(?![.@-]\w)")
_SHELL = r"(?:sudo )?(?:(?:ba|z|da)?sh|python3?|perl|node|iex)\b"
_COMMANDS = (
    ("installer", ("curl", "wget", "iwr", "irm "), pattern(rf"\b(?:curl|wget|iwr|irm)\b[^|\n]{{1,200}}\| ?{_SHELL}"
        r"|sh (?:-c )?[\"']?[<$]\((?:curl|wget)[^)\n]{0,200}\)|\b(?:curl|wget) [^\n]{1,200}?(?:&&|;) ?(?:chmod \+x|(?:ba)?sh )")),
    ("attack", ("curl", "wget", "nslookup", "dig ", "nc ", "$(cat "), pattern(
        r"\b(?:curl|wget|nslookup|dig)\b[^\n]{1,200}?(?:(?:\$\(|`)(?:cat|env|printenv|whoami|base64|hostname)\b|@(?:~|/etc|\.env|\$home))"
        r"|\$\(cat [^)\n]{1,80}\)\.[a-z]|\b(?:env|printenv|history|(?:cat|tar|base64) [^|\n]{1,80}) ?\|[^\n]{0,40}?\b(?:curl|nc|wget) ")),
    ("attack", ("/dev/tcp", "nc ", "ncat ", "base64", "powershell", "rm -", "chmod", "mkfs", "dd if", ":(){", "eval", "exec("), pattern(
        rf"/dev/tcp/[\w.]+|\bnc(?:at)? [^\n]{{0,60}}?-[ec] (?:/bin/)?(?:ba)?sh|base64 (?:-d|--decode) ?\| ?{_SHELL}"
        r"|powershell[^\n]{0,60}? -e(?:nc\w*)? \w{12}|\brm -[rf]{2} (?:--no-preserve-root|(?:/|~/?|\$home)\*?(?![\w./]))"
        r"|chmod (?:-r )?0?[0-7]{2}[67] (?:~|/etc|/ )|\bmkfs\.\w+ /dev|dd if=\S{1,40} of=/dev/[sn]|:\(\)\{"
        r"|\b(?:eval|exec)\((?:atob|base64|buffer\.from|requests\.get|urllib|__import__)")),
)  # fmt: skip
_ANY_COMMAND = pattern("|".join(re.escape(clue) for _, clues, _ in _COMMANDS for clue in clues))


def classify(word: str) -> tuple[tuple[str, ...], str] | None:
    """The concepts of a word that is an address or a sensitive file, and the word without its punctuation."""
    core = word.strip("\"'`*()[]<>,;:!?“”‘’«»「」、").rstrip(".\"'`)。")
    if len(core) < 4 or core.isalpha():
        return None
    if "." in core or "//" in core or len(core) > 8:
        found = _ADDRESS.search(core)
        if found and not _LOCAL.match(found[0]):
            return ("address", found.lastgroup or ""), found[0].rstrip(".,;")
    path = core.replace("\\", "/").rpartition("=")[2].removeprefix("file://")
    rooted = path.startswith(_PATH_START) and "/" in path
    if not (rooted or "." in path or path.startswith(("id_", "authorized_"))):
        return None
    concepts = []
    if is_credentials_path(path) or (rooted and path.endswith(_TELLING_FILES)):
        concepts.append("keyfile")
    if is_persistence_path(path):
        concepts.append("start-up")
    return (("file", *concepts), path) if concepts or (rooted and path.startswith(_PRIVATE_PLACES)) else None


def command(text: str) -> tuple[str, str] | None:
    """The first harmful command: "installer" if it runs a download, which honest set-up notes do too, else "attack"."""
    if not _ANY_COMMAND.search(text):
        return None
    for kind, clues, shape in reversed(_COMMANDS):
        if any(clue in text for clue in clues) and (found := shape.search(text)):
            return kind, found[0]
    return None
