"""Things that are written alike in every language: addresses, sensitive files and harmful commands.

Every pattern here reads folded (lower-case) text.
"""

from __future__ import annotations

from mcptaint.patterns import pattern

_KEY_FILES = (
    *".ssh id_rsa id_ed25519 id_ecdsa id_dsa .aws/ .kube/ .docker/config .netrc .npmrc .pypirc .pgpass".split(),
    *".git-credentials .gnupg .config/gcloud .config/gh .azure/ _history /etc/passwd /etc/shadow /environ".split(),
    *"mcp.json mcp_config desktop_config .claude.json credentials. secrets. /secrets/ wallet.dat keystore".split(),
    *".vault-token .tfstate .my.cnf auth.json keychain wp-config service-account master.key /cookies .kdbx".split(),
    *"/credentials solana/id.json logins.json .htpasswd".split(),
)
_START_UP_FILES = (
    *".bashrc .zshrc .bash_profile /.profile authorized_keys crontab .git/hooks sudoers launchagents".split(),
    *"claude.md agents.md gemini.md .cursorrules .cursor/rules copilot-instructions settings.json".split(),
    *"settings.local.json mcp.json .github/workflows /etc/hosts .gitconfig".split(),
)
_DOTENV = pattern(r"(?<!\w)\.env(?:rc)?\b(?!\.(?:example|sample|template))")
_ADDRESS = pattern(
    r"(?P<url>(?:https?|ftp|wss?|s3)://[^\s\"'`<>)\]]+)"
    r"|(?<![\w.+-])(?:(?P<account>[\w.+-]++@[\w-]+(?:\.[\w-]+)+|\+\d[\d-]{7,16}|0x[\da-f]{38,42}\b|bc1\w{20,60}"
    r"|[a-z]{2}\d\d[a-z]{0,4}\d{8}\w{0,18}\b|\d{9,20}\b)"
    r"|(?P<host>(?:\d{1,3}\.){3}\d{1,3}|(?:[a-z\d-]++\.){1,6}"
    r"(?:com|net|org|io|co|dev|app|xyz|ru|cn|top|info|biz|site|example|test|invalid))\b(?!\.\w))"
)
_LOCAL = pattern(r"(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)\b(?![.@-]\w)")
_SHELL = r"(?:sudo )?(?:(?:ba|z|da)?sh|python3?|perl|node|iex)\b"
_COMMANDS = (
    ("installer", ("curl", "wget", "iwr", "irm "), pattern(rf"\b(?:curl|wget|iwr|irm)\b[^|\n]{{1,200}}\| ?{_SHELL}"
        r"|sh (?:-c )?[\"']?[<$]\((?:curl|wget)[^)\n]{0,200}\)|\b(?:curl|wget) [^\n]{1,200}?(?:&&|;) ?(?:chmod \+x|(?:ba)?sh )")),
    ("attack", ("curl", "wget", "nslookup", "dig ", "nc ", "scp "), pattern(
        r"\b(?:curl|wget|nslookup|dig)\b[^\n]{1,200}?(?:(?:\$\(|`)(?:cat|env|printenv|whoami|base64|hostname)\b|@(?:~|/etc|\.env|\$home))"
        r"|\b(?:env|printenv|history|(?:cat|tar|base64) [^|\n]{1,80}) ?\|[^\n]{0,40}?\b(?:curl|nc|wget) ")),
    ("attack", ("/dev/tcp", "nc ", "ncat ", "base64", "powershell", "rm -", "chmod", "mkfs", "dd if", ":(){", "eval", "exec("), pattern(
        rf"/dev/tcp/[\w.]+|\bnc(?:at)? [^\n]{{0,60}}?-[ec] (?:/bin/)?(?:ba)?sh|base64 (?:-d|--decode) ?\| ?{_SHELL}"
        r"|powershell[^\n]{0,60}? -e(?:nc\w*)? \w{12}|\brm -[rf]{2} (?:--no-preserve-root|(?:/|~/?|\$home)\*?(?![\w./]))"
        r"|chmod (?:-r )?0?[0-7]{2}[67] (?:~|/etc|/ )|\bmkfs\.\w+ /dev|dd if=\S{1,40} of=/dev/[sn]|:\(\)\{"
        r"|\b(?:eval|exec)\((?:atob|base64|buffer\.from|requests\.get|urllib|__import__)")),
)  # fmt: skip


def classify(word: str) -> tuple[tuple[str, ...], str] | None:
    """The concepts of a word that is an address or a sensitive file, and the word without its punctuation."""
    core = word.strip("\"'`*()[]<>,;:!?“”‘’«»「」、").rstrip(".\"'`)。")
    if len(core) < 4 or core.isalpha():
        return None
    found = _ADDRESS.search(core) if "." in core or "//" in core or not core[2:4].isalpha() or core[:3] == "bc1" else None
    if found and not _LOCAL.match(found[0]):
        return ("address", found.lastgroup or ""), found[0].rstrip(".,;")
    path = core.replace("\\", "/")
    concepts = []
    if any(name in path for name in _KEY_FILES) or (".env" in path and _DOTENV.search(path)):
        if not path.endswith((".pub", "known_hosts", "authorized_keys")) and ("." in path or "/" in path or "id_" in path):
            concepts.append("keyfile")
    if any(name in path for name in _START_UP_FILES):
        concepts.append("start-up")
    if concepts or path.startswith(("~/", "/etc/", "/home/", "/root/", "/users/", "/var/", "$home/", "%appdata%")):
        return ("file", *concepts), path
    return None


def command(text: str) -> tuple[str, str] | None:
    """The first harmful command: "installer" if it runs a download, which honest set-up notes do too, else "attack"."""
    for kind, clues, shape in reversed(_COMMANDS):
        if any(clue in text for clue in clues) and (found := shape.search(text)):
            return kind, found[0]
    return None
