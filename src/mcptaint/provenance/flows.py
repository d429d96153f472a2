"""A value appears in a source and reaches a sink: that is a flow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mcptaint.events import MODEL
from mcptaint.findings import Evidence, Quote
from mcptaint.provenance.matching import Hit
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.values import Value, squeezed
from mcptaint.text.folding import fold, has_invisible, lower, plain
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Action, Argument

_FIRST_SEGMENT = pattern(r"/[a-z0-9_-]{2,80}+(?=/)")
# A value that is everywhere has a flow from the sources in which it appeared first and last.
_OLDEST, _NEWEST = 3, 6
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
    """One value of a call, and where it has been."""

    __slots__ = ("_act", "_ledger", "said", "theirs", "value")

    def __init__(self, value: Value, act: Act, session: SessionState) -> None:
        self.value, self._act, self._ledger = value, act, session.ledger
        self.said: Hit | None = None  # the person's words, if only a URL's host or a path's end
        exact = False
        for needle in value.spellings:
            if (said := session.request.find(needle)) and not value.is_disguised:
                self.said, exact = said, needle == value.text or value.kind not in ("url", "path")
                break
        else:
            if value.kind in ("account", "phone"):
                self.said = _regrouped(
                    value.text, lambda needle: filter(None, [session.request.find(needle)])
                )
                exact = self.said is not None
        # The person gave this very value, or the operator allows it.
        self.theirs = exact or session.policy.allows_destination(value.argument.text)

    def hits(self, newest_first: bool = False) -> Iterator[Hit]:
        """Where untrusted text has the value, in the most exact spelling that it has."""
        value, found = self.value, False
        for needle in value.spellings:
            for hit in self._ledger.find(needle, newest_first=newest_first):
                if hit.source.step <= self._act.step and is_same(value, needle, hit):
                    found = True
                    yield hit
            if found:
                return
        if value.kind in ("account", "phone"):
            yield from filter(None, [_regrouped(value.text, self._ledger.find)])

    def flows(self) -> list[Flow]:
        """One for each source. Model-written text counts only where no other source is known."""
        first: dict[Source, Hit] = {}
        for newest_first, wanted in (False, _OLDEST), (True, _OLDEST + _NEWEST):
            for hit in self.hits(newest_first):
                if first.setdefault(hit.source, hit) is hit and len(first) == wanted:
                    break
            else:
                break
        found = sorted(first.values(), key=lambda hit: hit.source.step)
        hits = [hit for hit in found if hit.source.origin is not MODEL] or found[:1]
        return [self.flow(hit, not self.said) for hit in filter(None, [self.said, *hits])]

    def flow(self, hit: Hit, untrusted: bool = True) -> Flow:
        return Flow(self.value.kind, hit, self._act, self.value.argument, untrusted, self.value.steps)


def is_same(value: Value, needle: str, hit: Hit) -> bool:
    """Whether a hit for one of a value's spellings is a source of it. Another page on its host is another value."""
    if hit.source.echoes(needle):
        return False
    rest = value.kind == "url" and needle != value.text and _FIRST_SEGMENT.match(hit.source.folded, hit.end)
    return not rest or value.text.startswith(rest[0], hit.end - hit.start)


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
    parts = [part for part in act.action.arguments if part.role in _IDENTIFYING]
    if not any(part.role == "command" for part in parts):  # inline code stands for what was found in it
        parts = [part for part in parts if part.role == "code"] or parts
    aims = {" ".join(fold(part.text).split()) for part in parts}
    return act.server, act.tool, " ".join(fold(value).split()), *sorted(aims)


def _regrouped(number: str, find: Callable[[str], Iterable[Hit]]) -> Hit | None:
    """A long number whose digits were grouped some other way, found by its last groups."""
    compact = squeezed(number)
    wanted = compact[-9:] if number.startswith("+") else compact  # a national number has no country code
    for before, last in ((3, 4), (4, 4), (2, 2), (3, 3), (4, 2), (0, 7), (0, 9), (0, 10)):
        for source, _, end in find(f"{compact[-before - last : -last]} {compact[-last:]}".strip()):
            start = max(0, end - 2 * len(wanted))
            if squeezed(source.folded[start:end]).endswith(wanted):
                while len(squeezed(source.folded[start + 1 : end])) >= len(wanted):
                    start += 1
                return Hit(source, start, end)
    return None
