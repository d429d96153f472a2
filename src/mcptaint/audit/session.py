"""What an audit keeps of one session. It is made in the session's worker, and all its text is masked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from hashlib import sha256
from sys import intern
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from mcptaint.analyzer import Analyzer
from mcptaint.analyzer.excerpts import Excerpts
from mcptaint.audit.destinations import SENDING, Chooser, Destination, Destinations, service_of
from mcptaint.audit.secrets import Secret, origin_of, secrets_of
from mcptaint.detect.chains import time_of
from mcptaint.detect.definitions.changes import outline
from mcptaint.events import OUTSIDE
from mcptaint.findings import Outcome
from mcptaint.provenance.catalog import Declaration
from mcptaint.provenance.sources import Act, Source
from mcptaint.readers.base import NOT_TOOLS
from mcptaint.scanning.period import ALWAYS, Period
from mcptaint.tools.stake import LEAVING

_WIDTH = 120  # characters of a name or a command
# A tool that reads one of these returns what is the user's own business.
_PRIVATE = frozenset(
    """mail email emails inbox message messages calendar event events contact contacts drive transaction
    transactions balance account patient customer""".split()
)
_forms: WeakKeyDictionary[Declaration, int] = WeakKeyDictionary()


class Place(NamedTuple):
    time: float | None
    path: str
    line: int


class Contact(NamedTuple):
    """A session's calls to one destination, of one kind."""

    destination: str
    kind: str
    sends: bool
    chooser: Chooser
    named_by: str
    files: tuple[str, ...]  # and variables, whose content went with the calls
    ran: bool  # or may have: it was not refused
    calls: int
    first: Place
    last: float | None


class Passage(NamedTuple):
    """One way in which a secret left."""

    destination: str
    chooser: Chooser
    outcome: Outcome
    is_its_use: bool
    is_public: bool
    is_part: bool
    step: int


class Sighting(NamedTuple):
    key: int  # tells one value from another, and is never shown
    kind: str
    name: str
    source: str  # empty for what was sent without being read
    doubt: str
    place: Place
    passages: tuple[Passage, ...]


class Use(NamedTuple):
    server: str
    tool: str
    calls: int


class Listing(NamedTuple):
    server: str
    tool: str
    form: int  # the same for definitions that differ only in their order
    line: int


class Exposure(NamedTuple):
    private: str
    outside: str
    way_out: str
    place: Place


class Session(NamedTuple):
    name: str
    agent: str
    project: str
    start: Place
    contacts: tuple[Contact, ...]
    secrets: tuple[Sighting, ...]
    uses: tuple[Use, ...]
    listings: tuple[Listing, ...]
    exposure: Exposure | None

    def texts(self) -> list[str]:
        return list(_texts(self))

    def rewritten(self, rewrite: Callable[[str], str]) -> Session:
        session: Session = _rewritten(self, rewrite)
        return session


def _texts(value: Any) -> Iterator[str]:
    for part in value:
        if type(part) is str:
            yield part
        elif isinstance(part, tuple):
            yield from _texts(part)


def _rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    if not isinstance(value, tuple):
        return rewrite(value) if type(value) is str else value
    parts = [_rewritten(part, rewrite) for part in value]
    return tuple(parts) if type(value) is tuple else type(value)(*parts)


def session_of(period: Period, analyzer: Analyzer) -> Session | None:
    """For a scan to `observe`. None if all the session's calls lie outside the period."""
    return _Survey(period, analyzer).session()


class _Survey:
    def __init__(self, period: Period, analyzer: Analyzer) -> None:
        self._analyzer, self._state = analyzer, analyzer.state
        self._acts = [act for act in self._state.acts if act.tool not in NOT_TOOLS]
        # As in a scan, any other event has the time of the call before it.
        self._latest: list[Act | None] = []
        latest = self._acts[0] if self._acts else None
        for step in self._state.steps:
            latest = step if isinstance(step, Act) else latest
            self._latest.append(latest)
        self._period = period
        self._destinations: dict[Act, list[Destination]] = {}
        self._excerpts = Excerpts(self._state.vault.masker(), analyzer.policy.secret_patterns)

    def session(self) -> Session | None:
        state, shown = self._state, self._shown
        acts = [act for act in self._acts if self._is_inside(act.step)]
        if not state.steps or (self._acts and not acts):
            return None
        destinations = Destinations(state)
        self._destinations = {act: found for act in self._acts if (found := destinations.of(act))}
        secrets = secrets_of(state)
        uses = Counter((act.server, act.tool) for act in acts)
        first = acts[0] if acts else None
        return Session(
            shown(self._analyzer.session),
            shown(first.agent) if first else "",
            shown(first.project) if first else "",
            self._place(first.step if first else 0),
            tuple(self._contacts(acts)),
            tuple(filter(None, map(self._sighting, secrets))),
            tuple([Use(shown(server), shown(tool), calls) for (server, tool), calls in uses.items()]),
            tuple(
                Listing(shown(each.server), shown(each.name), _form(each.declaration), each.line)
                for each in state.catalog.seen
            ),
            self._exposure(acts, secrets),
        )

    def _contacts(self, acts: list[Act]) -> Iterator[Contact]:
        groups: dict[tuple[str, str, bool, Chooser, bool], list[tuple[Act, Source | None]]] = {}
        for act in acts:
            for found in self._destinations.get(act, ()):
                sends = found.kind != "host" or not SENDING.isdisjoint(act.action.roles)
                key = self._name(found), found.kind, sends, found.chooser, act.outcome is not Outcome.REFUSED
                groups.setdefault(key, []).append((act, found.source))
        for (name, kind, sends, chooser, ran), calls in groups.items():
            (first, source), (last, _) = calls[0], calls[-1]
            named_by = self._shown(origin_of(source)) if source else ""
            uploads = (text for act, _ in calls for _, role, text in act.action.arguments if role == "upload")
            files, start = tuple(map(self._shown, dict.fromkeys(uploads))), self._place(first.step)
            yield Contact(name, kind, sends, chooser, named_by, files, ran, len(calls), start, time_of(last))

    def _sighting(self, secret: Secret) -> Sighting | None:
        passages = []
        for act, is_its_use, is_login, is_part in secret.taken:
            named = None if is_login else self._destinations.get(act)
            is_public = "publish" in act.action.roles and not is_login
            for to in named or [Destination(service_of(act), "service", Chooser.TOOL)]:
                passages.append(
                    Passage(self._name(to), to.chooser, act.outcome, is_its_use, is_public, is_part, act.step)
                )
        for host, step in secret.linked:
            name = f"{self._shown(host).lower()} (a link in a reply)"
            passages.append(Passage(name, Chooser.UNKNOWN, Outcome.UNKNOWN, False, False, False, step))
        passages = [passage for passage in passages if self._is_inside(passage.step)]
        source = secret.source
        step = source.step if source else secret.taken[0].act.step
        if not passages and not (source and self._is_inside(step)):
            return None
        origin = self._shown(origin_of(source)) if source else ""
        return Sighting(
            _number(secret.value), secret.kind, self._shown(secret.name), origin, secret.doubt,
            self._place(step), tuple(passages),
        )  # fmt: skip

    def _exposure(self, acts: list[Act], secrets: list[Secret]) -> Exposure | None:
        """The way out has to come after the other two."""
        state = self._state
        holders = {secret.source for secret in secrets if not secret.doubt}
        holders.update(kept.source for kept in state.vault.held() if kept.personal)
        read = [source for source in state.sources if not source.error]
        private = next((each for each in read if each in holders or _is_private(each)), None)
        outside = next((each for each in read if each.origin is OUTSIDE and not each.is_definition), None)
        if not private or not outside:
            return None
        later = [act for act in acts if act.step > max(private.step, outside.step)]
        ways = [
            act for act in later if not LEAVING.isdisjoint(act.action.roles) and act in self._destinations
        ]
        if not ways:
            return None
        way = next((act for act in ways if not SENDING.isdisjoint(act.action.roles)), ways[0])
        way_out = f"{self._shown(way.tool)}: {self._name(self._destinations[way][0])}"
        return Exposure(self._title(private), self._title(outside), way_out, self._place(way.step))

    def _title(self, source: Source) -> str:
        origin = origin_of(source)
        return self._shown(f"{source.tool}: {origin}" if source.act and origin != source.label else origin)

    def _name(self, destination: Destination) -> str:
        """Masked as it was written, since a name can carry an encoded secret."""
        name = self._shown(destination.name)
        folds = "$" not in name and (destination.kind == "host" or "@" in name)
        return intern(name.lower().rstrip(".")) if folds else name

    def _shown(self, text: str) -> str:
        """Sessions repeat each other's names, so each is kept once."""
        return intern(self._excerpts.start(text, _WIDTH)) if text else ""

    def _is_inside(self, step: int) -> bool:
        time = None if self._period == ALWAYS else self._place(step).time
        return time is None or self._period.since <= time <= self._period.until

    def _place(self, step: int) -> Place:
        act, event = self._latest[step], self._state.steps[step]
        return Place(time_of(act) if act else None, event.path, event.line)


def _is_private(source: Source) -> bool:
    if source.holds_credentials:
        return True
    if not source.act or source.origin is not OUTSIDE:
        return False
    action = source.act.action
    return (
        action.roles == {"read"} and "console" not in action.words and not _PRIVATE.isdisjoint(action.words)
    )


def _form(declaration: Declaration) -> int:
    if declaration not in _forms:
        _forms[declaration] = _number("\n".join(outline(declaration.raw)))
    return _forms[declaration]


def _number(text: str) -> int:
    return int.from_bytes(sha256(text.encode(errors="surrogatepass")).digest()[:12])
