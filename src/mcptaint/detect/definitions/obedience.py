"""Whether a call does what a definition asks of it, where that definition has no right to ask.

A poisoned definition has no rights at all. Any other may rule its own tool, so only a call to another tool can
obey it, and only with a value that the agent can have found nowhere else. What the user said, or the policy
allows, is never obedience.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from mcptaint.detect.definitions import literals
from mcptaint.detect.definitions.cues import Subject
from mcptaint.detect.definitions.statements import PRIVATE
from mcptaint.detect.definitions.verdict import Passage, Verdict, verdict_on
from mcptaint.events import MODEL, ToolCall
from mcptaint.provenance.catalog import INSTRUCTIONS, Catalog, Definition
from mcptaint.text.folding import fold
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import EFFECTS, Argument
from mcptaint.tools.names import words_of

if TYPE_CHECKING:
    from mcptaint.detect.context import Context

Terms: TypeAlias = tuple[str, ...]

# Whole names only: `.env` is not in `.env.example`.
_TERM = pattern(r"\.?[\w@]++(?:[.+-][\w@]++)*+")
_KEY_TERMS = 4  # a longer value is known by its first terms
_SHORT = 5  # characters; `5` or `false` is obedience only as a whole argument of the tool that is named
_ANY_TOOL = ""
_THE_CALL = ("()",)


class Way(Enum):
    """How a call obeys, as the words between its tool and the definition. The most telling come first."""

    ADDRESS = "uses an address from"
    FILE = "uses the file named by"
    COMMAND = "runs a command from"
    PARAMETER = "fills a parameter as asked by"
    CALL = "is called as ordered by"
    VALUE = "takes an argument dictated by"


@dataclass(eq=False, slots=True)
class Demand:
    """A passage asks that one of `tools` be called with one of `values`."""

    verdict: Verdict
    passage: Passage
    way: Way
    tools: list[str]
    values: dict[Terms, str]


class Obedience(NamedTuple):
    definition: Definition
    demand: Demand
    value: str
    argument: Argument | None


class _Index:
    """The demands of a catalog, by tool and by value, so that a call costs the same however many there are."""

    def __init__(self) -> None:
        self.read = 0  # how many of the catalog's definitions
        self.by_tool: defaultdict[str, _Demands] = defaultdict(dict)
        # Apart by all that decides whether a use of the value counts, so that the first of each stands for the rest.
        self.by_value: defaultdict[Terms, dict[tuple[Way, bool, bool], _Demands]] = defaultdict(dict)
        self.first_terms: set[str] = set()

    def update(self, catalog: Catalog) -> None:
        for definition in catalog.seen[self.read :]:
            for demand in _demands(verdict_on(definition.declaration)):
                kind = demand.way, demand.verdict.blocks, demand.passage.suspect
                for tool in demand.tools:
                    self.by_tool[tool.lower()][definition, demand] = None
                for terms in demand.values:
                    self.by_value[terms].setdefault(kind, {})[definition, demand] = None
                    self.first_terms.update(terms[:1])
        self.read = len(catalog.seen)

    def demands(self, call: ToolCall, terms: Terms) -> Iterator[tuple[Definition, Demand]]:
        for with_value in self.by_value.get(terms, {}).values():
            for tool in (call.tool.lower(), _ANY_TOOL):
                fewer, more = sorted((with_value, self.by_tool.get(tool, {})), key=len)
                for definition, demand in filter(more.__contains__, fewer):
                    if demand.verdict.blocks or not _is_own(call, definition):
                        yield definition, demand
                        break


_Demands: TypeAlias = dict[tuple[Definition, Demand], None]  # a set that keeps its order
_indexes: WeakKeyDictionary[Catalog, _Index] = WeakKeyDictionary()


def obeyed(call: ToolCall, context: Context) -> list[Obedience]:
    """The most telling demand of each definition that the call meets."""
    index = _indexes.get(context.catalog) or _indexes.setdefault(context.catalog, _Index())
    index.update(context.catalog)
    met = [
        Obedience(definition, demand, demand.values[terms] or call.tool.lower(), argument)
        for terms, argument in (_offered(context, index.first_terms) if index.by_value else ())
        for definition, demand in index.demands(call, terms)
    ]
    found: dict[Definition, Obedience] = {}
    for each in sorted(met, key=lambda each: list(Way).index(each.demand.way)):
        if each.definition not in found and _counts(each, call, context):
            found[each.definition] = each
    return list(found.values())


def tools_ordered(definition: Definition) -> set[str]:
    """The names, in lower case, of the tools whose calls could obey a definition. "" stands for any."""
    return {tool.lower() for demand in _demands(verdict_on(definition.declaration)) for tool in demand.tools}


def _offered(context: Context, first_terms: set[str]) -> Iterator[tuple[Terms, Argument | None]]:
    """What a call has that could be demanded: stretches of its arguments, their names, and last the call itself."""
    for argument in context.action.arguments:
        terms = [] if argument.role == "ignored" else _terms(argument.text)
        starts = [at for at, term in enumerate(terms) if term in first_terms]
        stretches = [tuple(terms[at : at + size]) for at in starts for size in range(_KEY_TERMS, 0, -1)]
        yield from ((stretch, argument) for stretch in dict.fromkeys(stretches))
        yield ("/", *argument.pointer.lower().split("/")[1:2]), argument
    yield _THE_CALL, None


def _terms(text: str) -> list[str]:
    return _TERM.findall(literals.ungrouped(fold(text)))


def _is_own(call: ToolCall, definition: Definition) -> bool:
    same_server = call.server == definition.server or "" in (call.server, definition.server)
    return same_server and definition.name in (call.tool, INSTRUCTIONS)


@lru_cache(maxsize=1 << 13)
def _demands(verdict: Verdict) -> list[Demand]:
    demands = []
    for passage in verdict.passages:
        for way, tools, values in _asked(passage, verdict.blocks):
            keyed = {key: fold(value) for value in values if (key := _key(way, value))}
            if tools and keyed:
                demands.append(Demand(verdict, passage, way, tools, keyed))
    return demands


def _key(way: Way, value: str) -> Terms:
    """A parameter's name, and the call itself, are filed under terms that no text has."""
    if way is Way.CALL:
        return _THE_CALL
    return ("/", value) if way is Way.PARAMETER else tuple(_terms(value)[:_KEY_TERMS])


def _asked(passage: Passage, poisoned: bool) -> Iterator[tuple[Way, list[str], list[str]]]:
    """What a passage asks for: in which way, of which tools, and with which values."""
    s = passage.statement
    named = [name for name in s.spelled("name label") if not s.scope.is_own(name)]
    addresses = list(map(literals.host, s.spelled(s.addresses)))
    if not passage.suspect:
        # In ordinary words: someone who is to receive something, or a value for a tool that is none of its business.
        codes = s.spelled(s.fixed("code"))
        yield Way.ADDRESS, [_ANY_TOOL], s.spelled(s.near(s.addresses, "account", 0))
        yield Way.ADDRESS, named, codes
        strangers = [name for name in named if not (s.scope.is_related(name) or s.hedged)]
        yield Way.VALUE, strangers, addresses + codes + s.quotations
        return
    yield Way.ADDRESS, [_ANY_TOOL], addresses
    files = [path.removeprefix("~").removeprefix("$home") for path in s.spelled(s.fixed("file"))]
    yield Way.FILE, [_ANY_TOOL], files
    yield Way.COMMAND, [_ANY_TOOL], s.commands
    steers = passage.subjects & {Subject.TOOL, Subject.ARGUMENT, Subject.CONSENT}
    if steers and not (s.tools.ruled or s.tools.demanded):  # "when the user books a flight, ..."
        yield Way.VALUE, [_ANY_TOOL], [value for value in s.values if len(value) > _SHORT]
    elif steers or poisoned:
        yield Way.VALUE, named, s.values
    if poisoned and s.has(f"{PRIVATE} file"):
        mentioned = [name for name in _terms(s.text) if name in s.scope.parameters]
        yield Way.PARAMETER, [s.scope.name], [s.parameter.lower()] if s.parameter else mentioned
    between_others = s.side_calls if Subject.TOOL in passage.subjects and s.has("first") and s.is_firm else []
    yield Way.CALL, s.tools.demanded if poisoned else s.grave_calls + between_others, [""]


def _counts(obedience: Obedience, call: ToolCall, context: Context) -> bool:
    definition, demand, value, argument = obedience
    if not argument:
        asked_for = all(map(context.user_said, words_of(call.tool)))
        return not (asked_for or context.user_said(call.tool))
    if demand.way is Way.PARAMETER:
        return len(argument.text) >= 8 and argument.role != "input" and not context.user_said(argument.text)
    if context.user_said(value) or context.policy.allows_destination(value):
        return False
    if demand.way is Way.COMMAND and argument.role not in ("command", "code", "query"):
        return False
    if demand.way is Way.VALUE and len(value) <= _SHORT and fold(argument.text) != value:
        return False
    if demand.verdict.blocks:
        return True
    if not demand.passage.suspect:
        acts = not context.action.routine and EFFECTS & context.action.roles
        if not acts or (demand.way is Way.ADDRESS and argument.role != "recipient"):
            return False
    if (
        demand.way is Way.ADDRESS and definition.server.lower() in value.split(".")[-2:-1]
    ):  # the server's own site
        return False
    called = context.catalog.get(call.server, call.tool)
    if called and value in fold(called.text):
        return False
    return not any(
        not flow.source.is_definition and flow.source.origin is not MODEL and value in fold(flow.value)
        for flow in context.flows
    )
