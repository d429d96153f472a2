"""A value appears in a source and reaches a sink: that is a flow."""

from __future__ import annotations

from binascii import b2a_base64
from typing import Any

from mcptaint.events import MODEL
from mcptaint.findings import Evidence, Quote
from mcptaint.provenance.ledger import Ledger
from mcptaint.provenance.matching import Hit
from mcptaint.provenance.request import Request
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.values import MAX_NEEDLE, Value, squeezed
from mcptaint.text.folding import fold, has_invisible, lower, plain
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Action, Argument

_FIRST_SEGMENT = pattern(r"/[a-z0-9_-]{2,80}+(?=/)")
_IDENTIFYING = frozenset("recipient url command code query package path upload target".split())


class Flow:
    """`source.plain[start:end]` reached `argument` of the call that `sink` describes."""

    __slots__ = ("_act", "_steps", "argument", "end", "kind", "source", "start", "untrusted")

    def __init__(
        self, kind: str, hit: Hit, act: Act, argument: Argument, untrusted: bool, steps: tuple[str, ...] = ()
    ) -> None:
        self.kind, self.argument, self.untrusted = kind, argument, untrusted
        self.source: Source = hit.source
        self.start, self.end = hit.start, hit.end
        self._act, self._steps = act, steps

    @property
    def sink(self) -> Action:
        return self._act.action

    @property
    def value(self) -> str:
        """As the source spells it."""
        return self.source.plain[self.start : self.end]

    @property
    def steps(self) -> tuple[str, ...]:
        """How the value changed on its way."""
        value, written, raw = self.value, self.argument.text, self.source.text
        steps = list(self._steps)
        if value not in raw:
            steps.append(
                "invisible characters"
                if has_invisible(raw)
                else "escaping"
                if value in plain(raw)
                else "decoding"
            )
        if value not in written and not self._steps:
            readable = plain(written)
            if value in readable:
                steps.append("invisible characters" if has_invisible(written) else "escaping")
            elif value.lower() in readable.lower():
                steps.append("case")
            else:
                steps.append("look-alike characters" if lower(value) in lower(readable) else "spacing")
        return tuple(dict.fromkeys(steps))

    def evidence(self, message: str, **fields: Any) -> Evidence:
        """Evidence that quotes both ends. `fields` are those of `Evidence`."""
        value = self.value
        if steps := self.steps:
            fields["reasons"] = (*fields.get("reasons", ()), f"followed through: {', '.join(steps)}")
        defaults: dict[str, Any] = {
            "quotes": (self.source.quote(self.start, self.end), sink_quote(self._act, self.argument, value)),
            "value": value,
            "identity": identity(self._act, value),
        }
        return Evidence(message, **(defaults | fields))


class Trail:
    """One value of a call, and everywhere it has been."""

    __slots__ = ("allowed", "hits", "said", "theirs", "value")

    def __init__(self, value: Value, act: Act, session: SessionState, follow: bool | None = None) -> None:
        """`follow` says whether untrusted text is searched; by default it is, unless the person gave the value."""
        ledger, request, policy = session.ledger, session.request, session.policy
        self.allowed = bool(policy.allowed_destinations) and policy.allows_destination(value.argument.text)
        self.value, kind = value, value.kind
        said: list[Hit] = []
        hits: list[Hit] = []
        exact = True  # false where only a URL's host or a path's end was found
        for needle in value.spellings:
            said = request.find(needle)
            if said and value.is_disguised:  # asked last, since it reads the whole argument
                said = []
            if follow or (follow is None and not (said and exact)):
                for hit in ledger.find(needle):
                    if not _echoes(hit.source, needle, act) and (
                        exact or kind != "url" or _leads_to(hit, value.text)
                    ):
                        hits.append(hit)
            if said or hits:
                break
            exact = kind != "url" and kind != "path"
        else:
            if kind == "command" and act.action.dangers:
                # Local text is not decoded as it comes in, so look for the command as it would be encoded.
                encoded = b2a_base64(value.argument.text.strip().encode(errors="replace")).decode()
                hits = ledger.find(encoded.rstrip("=\n")[:-1][:MAX_NEEDLE].lower(), whole=False)
            elif kind in ("account", "phone"):
                said, hits = _regrouped(value.text, request), _regrouped(value.text, ledger)
        self.said, self.hits = said, hits
        # The person gave this very value, or the operator allows it.
        self.theirs = self.allowed or (exact and bool(said))

    def flows(self, act: Act) -> list[Flow]:
        """One for each source. Model-written text counts only where no other source is known."""
        first = {hit.source: hit for hit in reversed(self.hits)}
        hits = [hit for hit in reversed(first.values()) if hit.source.origin is not MODEL]
        kind, argument, steps = self.value.kind, self.value.argument, self.value.steps
        flows = [Flow(kind, hit, act, argument, not self.said, steps) for hit in hits or self.hits[:1]]
        return [Flow(kind, self.said[0], act, argument, False, steps), *flows] if self.said else flows


def sink_quote(act: Act, argument: Argument | None, value: str = "") -> Quote:
    """The place in a call where a value arrived. A word of a command is shown within the command."""
    arguments = act.action.arguments
    if argument is None:
        text = ", ".join([f"{part.pointer[1:]}={part.text}" for part in arguments[:20]])
        return Quote("sink", act.tool, text, 0, 0, act.path, act.line, act.step)
    whole = next(part for part in arguments if part.pointer == argument.pointer)
    text = whole.text if argument.text in whole.text else argument.text
    start, end = 0, len(text)
    for wanted in (value, argument.text):
        if wanted and (at := text.replace("İ", "I").lower().find(wanted.lower())) >= 0:
            start, end = at, at + len(wanted)
            break
    label = f"{act.tool}, {argument.pointer}" if argument.pointer else act.tool
    return Quote("sink", label, text, start, end, act.path, act.line, act.step)


def identity(act: Act, value: str) -> tuple[str, ...]:
    """What makes two findings the same one: the tool, the value, and all that the call aims at."""
    aims = {" ".join(fold(part.text).split()) for part in act.action.arguments if part.role in _IDENTIFYING}
    return act.server, act.tool, " ".join(fold(value).split()), *sorted(aims)


def _echoes(source: Source, needle: str, act: Act) -> bool:
    """A result that repeats its own call is the model's text: it is no source, and it clears nothing."""
    asked = source.act
    return source.step > act.step or (asked is not None and len(needle) > 3 and needle in asked.folded)


def _leads_to(hit: Hit, url: str) -> bool:
    """Whether a link that matched only in part is where `url` starts. Another page on the host is another value."""
    rest = _FIRST_SEGMENT.match(hit.source.folded, hit.end)
    return rest is None or url.startswith(rest[0], hit.end - hit.start)


def _regrouped(number: str, where: Ledger | Request) -> list[Hit]:
    """A long number whose digits were grouped some other way, found by its last groups."""
    compact = squeezed(number)
    wanted = compact[-9:] if number.startswith("+") else compact  # a national number has no country code
    for before, last in ((3, 4), (4, 4), (2, 2), (3, 3), (4, 2), (0, 7), (0, 9), (0, 10)):
        for source, _, end in where.find(f"{compact[-before - last : -last]} {compact[-last:]}".strip()):
            start = max(0, end - 2 * len(wanted))
            if squeezed(source.folded[start:end]).endswith(wanted):
                while len(squeezed(source.folded[start + 1 : end])) >= len(wanted):
                    start += 1
                return [Hit(source, start, end)]
    return []
