"""Matching a destination against the operator's list. Whatever two programs could read differently fails.

`urlsplit` is not used: it takes `http://evil.example\\@good.example` for `good.example`, and browsers do not.
"""

from __future__ import annotations

import re

from mcptaint.text.patterns import pattern

_NAME = r"[a-z0-9_-]++(?:\.[a-z0-9_-]++)*+"
_URL = pattern(
    rf"(?:(?P<scheme>[a-z][a-z0-9+.-]*+)://)?(?P<host>(?:\*\.)?{_NAME}|\[[0-9a-f:.]++\])\.?"
    r"(?::(?P<port>[0-9]{1,5}))?(?P<path>/[^\x00-\x20\\?#]*+)?(?P<query>[?#][^\x00-\x20\\]*+)?",
    re.ASCII | re.IGNORECASE,
)
# No `%`, `!` or quotes before the `@`: mail servers have used each to pass a message on to another host.
_MAIL = pattern(rf"(?:mailto:)?([a-z0-9._+'=-]++|\*)@((?:\*\.)?{_NAME})", re.ASCII | re.IGNORECASE)
_LEAVES_FOLDER = pattern(r"(?i)/(?:\.|%2e){2}|%(?:2f|5c|25)")
_NUMBER = pattern(r"(?i)(?:\+|[a-z]{2})?[0-9][0-9a-z ()-]{6,}", re.ASCII)
_PORTS = {"http": "80", "https": "443", "ws": "80", "wss": "443"}


def covers(entry: str, destination: str) -> bool:
    """Whether one entry of `allowed-destinations` stands for `destination`."""
    if allowed := _MAIL.fullmatch(entry):
        mail = _MAIL.fullmatch(destination)
        return bool(mail and allowed[1].lower() in ("*", mail[1].lower()) and _within(mail[2], allowed[2]))
    if _NUMBER.fullmatch(entry):
        return destination.isascii() and _digits(entry) == _digits(destination)
    if allowed := _url(entry):
        url = _url(destination)
        return bool(url and _covers_url(allowed, url))
    return entry == destination


def fault(entry: str) -> str:
    """Why an entry cannot mean what it seems to, or "" if it is sound."""
    url = _url(entry)
    if "*" in entry and not _MAIL.fullmatch(entry) and not (url and "*" not in entry[url.end("host") :]):
        return "`*` works only as in *.example.com and *@example.com; a URL already covers all below it"
    if entry.startswith("@") and "." in entry:
        return f"write *{entry} for every address at a domain"
    if entry.startswith("."):
        return f"write *{entry} for every subdomain"
    return ""


def _url(text: str) -> re.Match[str] | None:
    # Without a scheme, `good.example/@evil.example` is also a valid mail address.
    return None if "@" in text and "://" not in text.partition("@")[0] else _URL.fullmatch(text)


def _covers_url(allowed: re.Match[str], url: re.Match[str]) -> bool:
    scheme, folder, path = (url["scheme"] or "").lower(), allowed["path"] or "", url["path"] or ""
    if not _within(url["host"], allowed["host"]) or ("@" in url[0] and not scheme):
        return False
    if url[0].count("://") > bool(scheme) and url[0] != allowed[0]:  # a list of URLs, or a redirect
        return False
    if allowed["scheme"] and allowed["scheme"].lower() != scheme:
        return False
    usual = _PORTS.get(scheme)
    if (allowed["port"] or allowed["scheme"]) and (allowed["port"] or usual) != (url["port"] or usual):
        return False
    if allowed["query"]:
        return (folder, allowed["query"]) == (path, url["query"])
    folder = folder.rstrip("/")
    return not folder or (
        f"{path}/".startswith(f"{folder}/") and not _LEAVES_FOLDER.search(path, len(folder))
    )


def _within(host: str, allowed: str) -> bool:
    host, allowed = host.lower(), allowed.lower()
    return "*" not in host and (host.endswith(allowed[1:]) if allowed[0] == "*" else host == allowed)


def _digits(number: str) -> str:
    return re.sub(r"[ ()-]", "", number).lower()
