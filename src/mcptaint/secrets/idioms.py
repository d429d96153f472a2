"""Secrets that their place gives away: in a URL, after a program's short option, or in a set phrase."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.secrets.formats import SERVICES, SIGNATURE, Secret
from mcptaint.secrets.plausibility import LABEL_WORDS, is_secret
from mcptaint.text.patterns import pattern

_USERINFO = pattern(r"""://([^\s:/@"'<>]{0,200}+):([^\s/"'<>]{1,400})@([\w.-]{1,200}+|\[)""")
_QUERY = pattern(r"""://([\w.-]++)[^\s?"'<>]*+(\?[^\s"'<>]*+)?""")
_SIGNED = pattern(r"(?i)(?:[?&;]|\\u0026)(?:[a-z-]{1,12}-)?(?:sig|signature|hmac)=([\w%+/=~-]{16,})")


def in_urls(text: str, low: str) -> Iterator[Secret]:
    """Each belongs to the host of its URL."""
    for match in _USERINFO.finditer(text) if "@" in text else ():
        user, password, host = match.groups()
        if (
            password != user
            and password.lower() not in LABEL_WORDS
            and is_secret(password, "password", "quoted")
        ):
            yield Secret(*match.span(2), "password", (host.lower(),) if host != "[" else ())
    if "sig=" in low or "signature=" in low or "hmac=" in low:
        for url in _QUERY.finditer(text):
            for signed in _SIGNED.finditer(text, *url.span(2)) if url[2] else ():
                if is_secret(signed[1], SIGNATURE, "setting"):
                    yield Secret(*signed.span(1), SIGNATURE, (url[1].lower(),))


_WORD = r"""(?P<quote>\\?["'])?{}(?P<secret>(?(quote)[^\n"'\\]|[^\s"'`\\])++)"""
_PLAIN, _JOINED = pattern("[ =]?" + _WORD.format("")), pattern(_WORD.format(""))
_AFTER_USER = pattern("[ =]?" + _WORD.format(r"""[^\s:%"']{0,80}+[:%]"""))
# An option, the programs to which it gives a password, and how that is written.
_OPTIONS = [
    (option, pattern(rf"(?<![\w-])(?:{programs})(?:\.exe)? "), value)
    for option, programs, value in (
        ("-a", "redis-cli|valkey-cli|keydb-cli", _PLAIN),
        ("-a", "https?|xh", _AFTER_USER),
        ("-k", "openssl (?:enc|aes\\S*)", _PLAIN),
        ("-p", r"mysql\w*|mariadb[\w-]*|7z[ar]?|(?:un)?rar", _JOINED),
        (
            "-p",
            r"mongo\w*|login|cqlsh|cypher-shell|xfreerdp|rdesktop|evil-winrm|sshpass(?= (?:-\w+ )*$)",
            _PLAIN,
        ),
        ("-P", r"sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool", _PLAIN),
        ("-u", "curl", _AFTER_USER),
        ("--user", "curl", _AFTER_USER),
        ("-U", "curl|smbclient|rpcclient", _AFTER_USER),
        ("-w", r"ldap[a-z]+|security add-[a-z-]+", _PLAIN),
    )
]
_OPTION = pattern(r"-(?<= -)(?:[akpPuUw]|-user(?=[ =]))")
_COMMAND_END = pattern(r"(?s).*(?:[^\\]\n|[|;&] )")


def in_options(text: str) -> Iterator[Secret]:
    """A long option such as `--password` is a name like any other. A short one depends on its program."""
    for option in _OPTION.finditer(text):
        command = text[max(0, option.start() - 400) : option.start()]
        if earlier := _COMMAND_END.match(command):
            command = command[earlier.end() :]
        for name, programs, form in _OPTIONS:
            value = name == option[0] and programs.search(command) and form.match(text, option.end())
            if value and is_secret(value["secret"], "password", "quoted") and value["secret"][0] != "-":
                yield Secret(*value.span("secret"), "password")


_ECHO = r"""(?:echo|printf) ["']?{}(?P<secret>[^\s"'|]{{1,200}}+)["']? ?\| ?"""
_QUOTED = r""" \\?["'](?P<secret>[^\n"'\\]{1,200}+)"""
# What the lower-case text must hold for the regex to be tried, the regex, the kind and the service.
_PHRASES = [
    (sign, pattern(source), kind, SERVICES.get(service, ()))
    for sign, source, kind, service in (
        (
            "hooks",
            r"hooks\.slack\.com/services/T\w{1,16}/B\w{1,16}/(?P<secret>\w{16,})",
            "token",
            "slack",
        ),
        (
            "hooks",
            r"discord(?:app)?\.com/api/webhooks/\d{1,24}/(?P<secret>[\w-]{32,})",
            "token",
            "discord",
        ),
        (
            " is your ",
            r"\b(?P<secret>\d{4,8}) is your (?:\S{1,20} ){0,4}?(?:code|OTP|PIN)",
            "one-time code",
            "",
        ),
        ("identified by", r"(?i)identified by" + _QUOTED, "password", ""),
        ("-securestring", r"(?i)ConvertTo-SecureString(?: -String)?" + _QUOTED, "password", ""),
        ("sudo -s", _ECHO.format("") + "sudo -S", "password", ""),
        ("passw", _ECHO.format("") + r"[^\n|]{0,200}?--password-stdin", "password", ""),
        ("passw", _ECHO.format(r"[\w.-]{1,40}:") + "(?:sudo )?chpasswd", "password", ""),
        (
            "passw",
            r"htpasswd -\w{0,4}b\w{0,4}(?: \S{1,200}+){1,2} (?P<secret>[^\s|>&;]++)",
            "password",
            "",
        ),
        ("-pass", r"-pass(?:in|out|word)? pass:(?P<secret>[^\s\"']++)", "password", ""),
    )
]
_SIGNS = {row[0] for row in _PHRASES}


def in_phrases(text: str, low: str) -> Iterator[Secret]:
    signs = set(filter(low.__contains__, _SIGNS))
    for sign, phrase, kind, services in _PHRASES if signs else ():
        for match in phrase.finditer(text) if sign in signs else ():
            if is_secret(match["secret"], kind, "setting"):
                yield Secret(*match.span("secret"), kind, services)
