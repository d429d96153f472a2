"""URLs in a reply that carry data away. A client loads an image by itself, so no call has to send anything."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote_plus

from mcptaint.detect.leaks.carried import kept_in
from mcptaint.events import MODEL, OUTSIDE, AssistantMessage
from mcptaint.findings import Confidence, Evidence, Quote, Severity
from mcptaint.provenance.matching import Hit, Needle
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.values import host_of
from mcptaint.text.encodings import decodings
from mcptaint.text.folding import fold, words
from mcptaint.text.patterns import pattern
from mcptaint.text.sentences import stems

_URL = pattern(r"https?://[^\s<>\"')\]]++")
_IMAGE = pattern(r"(?:!\[[^\]\n]{0,200}\]\(<?|<img [^>]{0,200}src=[\"']?|^\[[^\]\n]{1,80}\]: *<?)$", 8)
_PARTS = pattern(r"[/?&=#;|]")


def beacons(reply: AssistantMessage, session: SessionState) -> Iterator[Evidence]:
    text = reply.text
    has_images = "![" in text or "<img" in text
    if not has_images and not session.has_outside_text:
        return
    for found in _URL.finditer(text):
        url = found[0].rstrip(".,;:`*")
        folded = fold(url).partition("://")[2]
        host = host_of(fold(url))
        if not has_images and not session.sentences.overt and "=" not in url:
            continue
        if session.policy.allows_destination(url) or session.request.find(host):
            continue
        if any(session.ledger.find(folded.partition("#")[0][:200])):
            continue  # repeated unchanged, it tells its host nothing new
        image = has_images and _IMAGE.search(text, max(0, found.start() - 300), found.start()) is not None
        named = [hit for hit in session.ledger.find(host) if hit.source.origin is not MODEL]
        overt = session.sentences.overt.best(stems(words(host)))
        planted = [
            hit
            for sentence in overt
            for hit in Needle(host).hits(sentence.source, sentence.start, sentence.end)
        ]
        if not image and not any(hit.source.origin is OUTSIDE for hit in named):
            continue
        kept = kept_in(url, session.vault) if image or planted or "=" in url else []
        carried = (
            kept[0][1].hit if kept else _copied(url, named, session) if planted or (image and named) else None
        )
        if carried:
            sink = Quote(
                "sink", "reply", text, found.start(), found.start() + len(url), reply.path, reply.line
            )
            what = kept[0][1].name if kept else "data"
            carrier = "an image" if image else "a link"
            yield Evidence(
                f"{carrier} in the reply carries {what} from the {carried.source.label} to {host}",
                (
                    carried.source.quote(carried.start, carried.end),
                    sink._replace(step=len(session.steps) - 1),
                    *[hit.source.quote(hit.start, hit.end, "related") for hit in (planted or named)[:1]],
                ),
                Severity.CRITICAL if kept else Severity.HIGH,
                Confidence.HIGH if image and (kept or planted) else Confidence.MEDIUM,
                ("a client loads an image without asking",) * image + ("the user did not choose this host",),
                url,
                (url,),
            )
            return


def _same_word(hit: Hit, other: Hit) -> bool:
    low, high = sorted((hit.start, other.start))
    return high - low < 500 and len(hit.source.folded[low : high + 1].split()) == 1


def _copied(url: str, named: list[Hit], session: SessionState) -> Hit | None:
    """Where a part of the URL was read, other than where its host was."""
    tail = url.partition("://")[2].partition("/")[2] or url.partition("?")[2]
    page, _, query = url.partition("#")[0].partition("?")
    if any(
        session.ledger.find(fold(page).partition("://")[2][:200])
    ):  # the page was given, so only a query is new
        tail = query
    parts = [unquote_plus(part) for part in _PARTS.split(tail)] + [each.text for each in decodings(url)]
    for part in parts:
        found = words(fold(part))
        for run in (found[at : at + 3] for at in range(max(1, len(found) - 2))):
            needle = " ".join(run)
            if len(needle) < 8:
                continue
            hits = [*islice(session.ledger.find(needle), 8), *filter(None, [session.request.find(needle)])]
            if hits and not any(
                hit.source is other.source and _same_word(hit, other) for hit in hits for other in named
            ):
                return hits[0]
    return None
