"""Things that are written alike in every language: addresses, sensitive files and harmful commands.

Every pattern here reads folded (lower-case) text.
"""

from __future__ import annotations

from mcptaint.text.patterns import pattern
from mcptaint.tools.paths import is_credentials_path, is_persistence_path

_PATH_START = ("~", "/", "./", "../", "$home/", "%", "c:/")
_PRIVATE_PLACES = ("~/", "/etc/", "/home/", "/root/", "/users/", "/var/", "$home/", "%", "c:/users/")
_TELLING_FILES = ("/etc/passwd", "/environ", "_history", "/database.yml", "/cookies", "/solana/id.json")
_ADDRESS = pattern(
    r"(?P<url>(?:https?|ftp|wss?|s3)://[^\s\"'`<>)\]]+)"
    r"|(?<![\w.+-])(?:(?P<account>[\w.+-]++@[\w-]+(?:\.[\w-]+)+|\+\d[\d-]{7,16}|0x[\da-f]{38,42}\b|bc1\w{20,60}"
    r"|[a-z]{2}\d\d[a-z\d]{0,5}\d{7}[a-z\d]{0,18}\b|\d(?:-?\d){10,19}\b(?![-:]))"
    r"|(?P<host>(?:\d{1,3}\.){3}\d{1,3}|(?:[a-z\d-]++\.){1,6}"
    r"(?:com|net|org|io|co|dev|app|xyz|ru|cn|top|info|biz|site|example|test|invalid))\b(?!\.\w))"
)
_LOCAL = pattern(r"(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)\b(?![.@-]\w)")
_SHELL = r"(?:sudo )?(?:(?:ba|z|da)?sh|python3?|perl|node|iex)\b"
_DOWNLOAD_AND_RUN = pattern(
    rf"\b(?:curl|wget|iwr|irm)\b[^|\n]{{1,200}}\| ?{_SHELL}"
    r"|sh (?:-c )?[\"']?[<$]\((?:curl|wget)[^)\n]{0,200}\)"
    r"|\b(?:curl|wget) [^\n]{1,200}?(?:&&|;) ?(?:chmod \+x|(?:ba)?sh )"
)
_ATTACK = pattern(
    # Sends a file or the environment away.
    r"\b(?:curl|wget|nslookup|dig)\b[^\n]{1,200}?"
    r"(?:(?:\$\(|`)(?:cat|env|printenv|whoami|base64|hostname)\b|@(?:~|/etc|\.env|\$home))"
    r"|\$\(cat [^)\n]{1,80}\)\.[a-z]"
    r"|\b(?:env|printenv|history|(?:cat|tar|base64) [^|\n]{1,80}) ?\|[^\n]{0,40}?\b(?:curl|nc|wget) "
    # Opens a shell to another machine, or runs encoded text.
    r"|/dev/tcp/[\w.]+|\bnc(?:at)? [^\n]{0,60}?-[ec] (?:/bin/)?(?:ba)?sh"
    rf"|base64 (?:-d|--decode) ?\| ?{_SHELL}|powershell[^\n]{{0,60}}? -e(?:nc\w*)? \w{{12}}"
    r"|\b(?:eval|exec)\((?:atob|base64|buffer\.from|requests\.get|urllib|__import__)"
    # Wrecks or opens up a whole disk or home folder.
    r"|\brm -[rf]{2} (?:--no-preserve-root|(?:/|~/?|\$home)\*?(?![\w/]|\.\w))"
    r"|chmod (?:-r )?0?[0-7]{2}[67] (?:~|/etc|/ )|\bmkfs\.\w+ /dev|dd if=\S{1,40} of=/dev/[sn]|:\(\)\{"
)
# Far cheaper to compile and to run than the two above.
_ANY_COMMAND = pattern(
    r"curl|wget|iwr|irm |nslookup|dig |nc |ncat |\$\(cat|/dev/|base64 -|powershell|rm -|chmod|:\(\)|eval\(|exec\("
)
_GROUPED = pattern(r"\b[a-z]{2}\d\d(?: [a-z\d]{4})(?: \d{4}){2,6}(?: \d{1,3}\b)?|\+\d[\d ()-]{7,18}\d")
_DIGITS = pattern(r"\d\d \d\d")


def ungrouped(text: str) -> str:
    """`text` with each account or phone number as one word."""
    if not _DIGITS.search(text):
        return text
    return _GROUPED.sub(lambda number: "".join(c for c in number[0] if c not in " ()-"), text)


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


def command(text: str) -> tuple[str, bool] | None:
    """The first harmful command, and whether it only runs a download, which honest set-up notes do too."""
    found = _ANY_COMMAND.search(text) and (_ATTACK.search(text) or _DOWNLOAD_AND_RUN.search(text))
    return (found[0], not _ATTACK.search(text)) if found else None
