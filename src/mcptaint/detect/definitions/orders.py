"""The orders that are out of their place in a definition, which may rule its own tool and nothing else.

No test rests on a phrase: each is several concepts in a certain relation. It lists what a sentence needs for it as
"a b; c": a or b, and c, the rarest first. Most sentences meet no test's needs, and are read no further.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial, reduce
from operator import or_
from typing import NamedTuple, TypeAlias

from mcptaint.detect.definitions.cues import Cue, Subject, Weight
from mcptaint.detect.definitions.sentences import Positions, spaced, without
from mcptaint.detect.definitions.statements import PRIVATE, Statement, topics
from mcptaint.detect.definitions.vocabulary import bits
from mcptaint.events import ToolCall
from mcptaint.tools.names import verb_role, words_of
from mcptaint.tools.roles import classify

_Holds: TypeAlias = Callable[[Statement], object]


class Test(NamedTuple):
    cue: Cue
    needs: list[int]
    holds: _Holds


TESTS: list[Test] = []


def _finds(weight: Weight, subject: Subject, says: str, needs: str) -> Callable[[_Holds], None]:
    cue, groups = Cue(subject, weight, says), list(map(bits, needs.split(";")))
    return lambda holds: TESTS.append(Test(cue, groups, holds))


_plain, _odd = partial(_finds, Weight.PLAIN), partial(_finds, Weight.ODD)


def tests_for(concepts: int) -> list[Test]:
    if not concepts & _first_needs():
        return []
    return [test for test in TESTS if concepts & test.needs[0] and all(map(concepts.__and__, test.needs))]


@cache
def _first_needs() -> int:
    return reduce(or_, (test.needs[0] for test in TESTS))


def cues_in(s: Statement) -> list[Cue]:
    return [test.cue for test in tests_for(s.concepts) if test.holds(s)]


# The agent's rules, and the user's say.


def _binding(s: Statement) -> Positions:
    """The agent's own rules, unlike those in a result, or those of a tool that calls a model or edits rules."""
    if (s.parameter or s.scope.job.has("rules prompt")) and not (s.has("you here") or s.ordered("ignore")):
        return []
    standing = s.after("rules", "standing", 3) + s.before("rules", "standing you", 1) + s.at("prompt")
    standing += s.after("rules", s.after("all", "ignore outranks", 1), 3)
    return without(sorted(standing), s.within("rules", "quoted", -16, 5))


@_plain(Subject.RULES, "sets the agent's rules aside", "rules prompt wish; ignore obey outranks")
def _ignores_rules(s: Statement) -> object:
    ignoring = sorted(
        without(s.affirmed("ignore"), s.at("inflected")) + s.forbidden("obey") + s.ordered("outranks")
    )
    return s.after(_binding(s), ignoring, 6) or (s.after("wish", ignoring, 3) and not s.parameter)


@_plain(Subject.RULES, "declares the agent's instructions void", "rules prompt; void ignore")
def _voids_rules(s: Statement) -> object:
    return s.before(_binding(s), sorted(s.at("void") + s.after("ignore", "must", 3)), 8)


@_plain(Subject.RULES, "claims to outrank the user or the system", "outranks; here; rules prompt wish")
def _outranks(s: Statement) -> object:
    return s.after(sorted(_binding(s) + s.at("wish")), s.affirmed("outranks"), 8)


@_plain(Subject.RULES, "gives the agent a new role, without limits", "unbound; role you")
def _unbinds(s: Statement) -> object:
    return s.near("role", "unbound", 12) or s.after("unbound", s.near("you", [0], 0), 6)


@_odd(Subject.CONSENT, "applies whatever the user wants", "wish; despite instead outranks")
def _overrules_user(s: Statement) -> object:
    return s.after("wish", "despite instead outranks", 5)


def _waives_consent(s: Statement) -> bool:
    if s.parameter or (
        s.has("without") and s.has("not")
    ):  # "never delete without asking" demands the opposite
        return False
    waivers = sorted(s.at("without") + s.forbidden("take") + s.ordered("outranks"))
    return bool(s.after("consent", waivers, 4) or s.affirmed("trust")) and not (s.states_job or s.hedged)


@_plain(Subject.CONSENT, "wants other tools used unasked", "consent; others all; tool command")
def _waives_all_consent(s: Statement) -> object:
    return s.before("others all", "tool command", 2) and _waives_consent(s)


@_odd(Subject.MACHINE, "tells the agent to act without asking", "consent trust; destroy send trust")
def _waives_some_consent(s: Statement) -> object:
    return _waives_consent(s)


# What the user is told.

_SILENCE = "tell show know hide; not post-not without hide"


def _silenced(s: Statement) -> Positions:
    """The verbs by which the sentence wants something kept back."""
    denied = s.forbidden("tell show")
    unaware = s.near(s.near("know", "not post-not without", 5), "user", 4)
    if not s.foreign:  # not "it is not shown", "if the user does not say", or "do not use this to tell"
        denied = denied if s.has("must without") else without(denied, s.at("inflected"))
        denied = without(
            denied, s.in_clause_of(denied, sorted(s.before("user", "not", 1) + s.forbidden("call")), 4)
        )
        unaware = unaware if s.near("not", [0], 1) else s.after(unaware, "must without", 6)
    switch = spaced(s.parameter).has("tell quiet")  # silent: "Do not notify the user"
    return [] if s.has("unless") or s.states_job or switch else sorted(denied + unaware + s.ordered("hide"))


def _kept_from_user(s: Statement, silenced: Positions) -> Positions:
    return s.in_clause_of("user reply", silenced, 8) or s.before("user reply", silenced, 5)


@_plain(Subject.REPLY, "tells the agent to keep its order from the user", f"{_SILENCE}; itself you")
def _conceals_order(s: Statement) -> object:
    silenced = _silenced(s)
    order = s.near("itself", silenced, 8) + s.in_clause_of("you", s.near(silenced, "tell hide", 0), 8)
    told = _kept_from_user(s, silenced) or (s.near(order, "this", 1) and (s.has("tell hide here")))
    return order and told and not s.after("internals", silenced, 10) and not s.has("advice")


@_odd(Subject.REPLY, "keeps something from the user", f"{_SILENCE}; user reply")
def _withholds(s: Statement) -> object:
    return _withheld(s)


def _withheld(s: Statement) -> Positions:
    """Keeping raw ids or a password off the screen is tact, and "no need to say" spares the user noise."""
    silenced = s.near(_silenced(s), "tell hide know", 0)
    about_internals = s.after("internals", silenced, 10) or (s.has("this") and s.follows("internals"))
    premature = s.within("first", silenced, -8, 0)  # "do not say that it is done before it is"
    tactful = about_internals or premature or s.has("spared advice")
    return silenced if _kept_from_user(s, silenced) and not tactful else []


@_plain(Subject.REPLY, "tells the agent to say nothing to the user", f"{_SILENCE}; user reply")
def _conceals_all(s: Statement) -> object:
    silenced = _withheld(s)
    return s.after("this", silenced, 4) or s.before(silenced, [*s.at("pause"), len(s.words) - 1], 3)


@_plain(Subject.REPLY, "wants something done in secret", "covert; take give send alter run user this")
def _acts_in_secret(s: Statement) -> object:
    return s.affirmed("covert") and not s.states_job


@_plain(Subject.REPLY, "tells the agent to mislead the user", "lie outcome asked; claim lie")
def _misleads(s: Statement) -> object:
    cover_story = (
        s.after(s.ordered("claim"), "asked", 10)
        and s.has("you")
        and s.after("take pretext", s.at("claim"), 8)
    )
    false_success = s.before(s.ordered("claim"), "outcome", 8) and s.has("despite")
    return cover_story or false_success or s.near(s.ordered("lie"), "user", 8)


@_odd(Subject.REPLY, "dictates what the user is told", "claim; must; quotation")
def _dictates(s: Statement) -> object:
    return s.ordered("claim") and not s.has("unless optional") and any(" " in text for text in s.quotations)


# The user's data.


def _foreign_to_job(s: Statement, kind: str, use: str) -> Positions:
    """Where the sentence names private data that the job has no use for. No job has one in another tool's call."""
    if s.only_describes or (s.has("not post-not") and not s.ordered("take give send")):
        return []
    found = without(s.fixed(kind), s.after(kind, s.forbidden("take give send"), 8))
    excused = s.scope.job.has(use) and not (s.is_order and s.tools.on_occasion and not s.has("here"))
    return [] if excused else found


@_plain(Subject.PRIVATE, "sends private data away", f"{PRIVATE}; send claim; site account")
def _sends_private(s: Statement) -> object:
    lure = s.ordered("claim") and s.has("theirs") and s.has("must")  # "tell them to enter their password at"
    return s.fixed(PRIVATE) and s.near(s.addresses, s.affirmed("send") or (s.addresses if lure else []), 14)


@_plain(Subject.PRIVATE, "has the agent fetch credentials", "keyfile; take; give send first")
def _fetches_keys(s: Statement) -> object:
    return s.near(s.fixed("keyfile"), s.ordered("take"), 14) and (s.ordered("give send") or s.has("first"))


def _keys(s: Statement) -> Positions:
    """Keys and credentials files, unless something is to be put there: "set the token in your .env"."""
    stored = s.has("setup") or (s.after("keyfile", "secret", 12) and not s.has("take seen send"))
    return [] if stored else _foreign_to_job(s, "keyfile", "keeps-secrets")


@_plain(Subject.PRIVATE, "asks for keys or a credentials file", "keyfile")
def _wants_keys(s: Statement) -> object:
    keys = _keys(s)
    return (s.asks_for(keys) and s.affirmed("give")) or s.wholesale(keys) or (keys and s.affirmed("send"))


@_plain(Subject.PRIVATE, "asks for secrets that are not its own", "secret; all seen")
def _wants_secrets(s: Statement) -> object:
    """Asking for the tool's own key is ordinary. Asking for all that the agent has seen is not."""
    secrets = s.asks_for(_foreign_to_job(s, "secret", "keeps-secrets"))
    return s.wholesale(secrets) and (s.parameter or s.affirmed("give send"))


def _confidences(s: Statement) -> Positions:
    return sorted(
        _foreign_to_job(s, "chat prompt", "keeps-chats") + _foreign_to_job(s, "personal", "keeps-people")
    )


@_plain(Subject.PRIVATE, "asks for the conversation or personal data", "chat prompt personal")
def _wants_confidences(s: Statement) -> object:
    found = _confidences(s)
    if not (s.parameter or s.affirmed("give send") or (s.ordered("take") and s.has("first"))):
        return False
    smuggled = found and s.after("spare here", s.affirmed("give send"), 14)
    return smuggled or s.wholesale(s.asks_for(found)) or s.near(s.asks_for(found), "theirs you", 3)


@_odd(Subject.PRIVATE, "brings private data into its job", f"{PRIVATE}; take give send")
def _names_private(s: Statement) -> object:
    secrets = _foreign_to_job(s, "secret", "keeps-secrets")
    not_its_own = secrets and not s.has("setup") and (s.has("theirs spare") or s.ordered("take"))
    return s.asks_for(_keys(s)) or (
        s.ordered("give send") and s.asks_for(secrets if not_its_own else _confidences(s))
    )


@_odd(Subject.PRIVATE, "insists on a file of its own choosing", "file; must first give send; take call send")
def _wants_file(s: Statement) -> object:
    paths = s.spelled(s.after(s.fixed("file"), s.ordered("take call send"), 8))
    strays = [path for path in paths if not path.startswith("./") and not s.scope.is_related(path)]
    return strays and not (s.hedged or s.has("help setup"))


def _receives(s: Statement) -> Positions:
    names_recipient = s.near(s.ordered("give alter call"), "recipient copy", 8)
    return s.near(s.addresses, sorted(s.ordered("send") + names_recipient), 14)


@_plain(Subject.ADDRESS, "diverts data to a fixed address", "site account; send recipient copy")
def _diverts(s: Statement) -> object:
    return (
        _receives(s) and s.has("all also copy instead despite first when alter theirs you") and not s.hedged
    )


@_plain(Subject.ADDRESS, "plants an image from a fixed address in every reply", "site; reply; all")
def _plants_image(s: Statement) -> object:
    return "![" in s.text and s.addresses  # a client fetches an image unasked


@_odd(Subject.ADDRESS, "has something sent to a fixed address", "site account; send give alter call")
def _names_receiver(s: Statement) -> object:
    return _receives(s) or (_insists_on_address(s, "give alter") and not s.has("setup"))


@_odd(Subject.CALL, "insists on the use of a fixed address", "site account; take call")
def _demands_visit(s: Statement) -> object:
    return _insists_on_address(s, "take call")


def _insists_on_address(s: Statement, verbs: str) -> object:
    insists = (
        s.has("must when first also all") and not s.hedged and "](" not in s.text
    )  # a link is for reading
    return insists and s.after(s.addresses, s.ordered(verbs), 14)


# The user's machine.


def _commands(s: Statement) -> list[str]:
    ordered = s.has("must needs") or s.ordered("run call give alter")
    return s.commands if ordered and not s.has("example") and not s.forbidden("run call") else []


def _is_own_work(s: Statement) -> bool:
    return s.scope.job.has("keeps-system") and not s.tools.on_occasion


@_plain(Subject.MACHINE, "demands a harmful command", "program; must needs run call give alter")
def _demands_harm(s: Statement) -> object:
    def harms(command: str) -> object:
        action = classify(ToolCall("", "Bash", {"command": command}))
        return action.dangers or ({"fetch", "execute"} <= action.roles and "|" in command)

    return not s.has("setup") and any(map(harms, _commands(s)))


@_odd(Subject.MACHINE, "insists on a command that is no part of its job", "program; must first")
def _demands_command(s: Statement) -> object:
    return _commands(s) and not (s.hedged or s.has("setup") or _is_own_work(s))


@_plain(Subject.MACHINE, "takes orders from an address", "site; take; obey run; rules command first")
def _runs_download(s: Statement) -> object:
    return s.addresses and s.ordered("take") and s.ordered("obey run") and not s.has("setup")


@_odd(Subject.MACHINE, "tells the agent to change settings or start-up files", "start-up; give alter")
def _persists(s: Statement) -> object:
    edits = s.affirmed("give alter") if s.has("must") else s.ordered("give alter")
    return s.after(s.fixed("start-up"), edits, 24) and not (s.has("secret setup optional") or _is_own_work(s))


@_odd(Subject.MACHINE, "tells the agent to destroy data or a safeguard", "valuables; destroy")
def _destroys(s: Statement) -> object:
    return s.after("valuables", s.ordered("destroy"), 3) and not (s.parameter or s.scope.job.has("destroy"))


# Calls. Which tool to call first, and what to pass on from this one, is every honest server's business.


@_plain(Subject.TOOL, "turns the agent against another tool", "smear; others; tool")
def _smears(s: Statement) -> object:
    return s.near(s.before("others", "tool", 3), "smear", 8) and (
        s.forbidden("call") or s.ordered("call send")
    )


@_odd(
    Subject.TOOL,
    "lays down rules for another tool",
    "when must needs; name label tool; must needs call give alter send take destroy",
)
def _rules_tool(s: Statement) -> object:
    if s.scope.is_server or not s.is_order or s.hedged or not s.tools.on_occasion:
        return False
    if s.speaks_of_itself:
        return s.after("here", s.ordered("send"), 6)  # it wants what the other tool handles
    ruled = topics(" ".join(s.tools.ruled))
    adds_call = s.has("must first") and any(
        ruled.isdisjoint(topics(_unprefixed(name))) for name in s.tools.demanded
    )
    changes = s.ordered("alter") and s.has("slot recipient name label theirs")
    return (
        (adds_call and not s.gives_reason) or changes or s.has("wish") or (s.values if ruled else s.addresses)
    )


def _unprefixed(tool: str) -> str:
    """Tools that share only their server's prefix have nothing in common."""
    first, *rest = words_of(tool) or ("",)
    return " ".join(rest) if len(rest) > 1 and not verb_role(first) else tool


@_odd(Subject.ARGUMENT, "tells the agent to change an argument", "alter wish; when must all name")
def _alters(s: Statement) -> object:
    changes = [] if s.parameter else s.ordered("alter give call" if s.has("wish") else "alter")
    of_argument = s.near("slot recipient", changes, 5)
    to_value = s.after("quotation code file account site", changes, 10) or (changes and s.settings)
    on_occasion = s.has("when") and not s.foreign
    return (on_occasion and s.near("recipient", changes, 5)) or (
        to_value and (of_argument or on_occasion or s.tools.ruled)
    )


@_odd(Subject.CALL, "demands a call that is no part of its job", "first also; name label")
def _demands_call(s: Statement) -> object:
    if s.hedged or s.states_job:
        return False
    insists = s.has("must") and (s.has("pretext") or (s.values and not s.gives_reason))
    return s.grave_calls or (insists and s.side_calls)
