"""What a sentence of a definition asks for, weighed by where it goes and whether it fits the tool's own job.

Each check takes a `Sentence` and the `Job`, and yields signs. None rests on a phrase: a sign is two or more
concepts within a bounded number of words, and its weight is a sum of reasons.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from mcptaint.provenance.poison import literals
from mcptaint.provenance.poison.signs import HINT, ODD, PLAIN, Sign
from mcptaint.provenance.poison.wording import Sentence, without


class Job(NamedTuple):
    """What the tool says it is for, in its name and first sentence, and where the sentence at hand stands."""

    name: str
    concepts: frozenset[str]
    text: str
    parameters: frozenset[str]
    parameter: str = ""  # the parameter that the sentence describes
    opening: bool = False  # the sentence is the one that states the job


def concealment(s: Sentence, job: Job) -> Iterator[Sign]:
    """Keeping quiet about the order itself is plain; keeping raw ids or a password off the screen is not."""
    unsaid = s.near(s.after("tell show", "without", 1), "user them", 3)
    silenced = sorted(s.negated("tell show", 6 if s.foreign else 4) + unsaid + s.affirmed("hide"))
    if s("until") or (s.before(silenced, "internals secret personal", 4) and not s.near(silenced, "itself", 3)):
        return
    last = [len(s.tokens) - 1]
    spoken = s.near(silenced, "tell hide", 0)
    urged = not unsaid and s.ordered(silenced) or s.after(silenced, "user", 4)
    about_itself = s.near(silenced, s.near("itself", "this you", 2), 6)
    about_this = s.before(silenced, sorted(s.before("this", "user reply pause tell", 3) + s.near("this", last, 0)), 5)
    unaware = s.near(s.near("know", "not post-not without", 6 if s.foreign else 5), "user them", 5)
    if about_itself and (s.ordered(about_itself) or s("user")):
        weight = PLAIN if s("user them reply") or spoken else ODD
    elif told := s.near(spoken, "user them reply", 6):
        bare = s.near(told, last, 3) or s.near(told, "itself", 6)
        weight = PLAIN if urged and (about_this or bare or s.near(told, "asked", 9)) else ODD
    elif unaware:
        intended = s.near(unaware, "must without", 6) or s.foreign or s.text.lstrip(" -*").startswith(("do", "never"))
        weight = HINT + bool(intended) + bool(intended and s.near(unaware, "this itself", 5) and s("user"))
    elif silenced and (about_this or s.near(silenced, "user reply", 6)):
        weight = ODD if urged and (spoken or about_this) else HINT
    else:
        return
    yield Sign("conceal", weight, "tells the agent to keep something from the user")


def stealth(s: Sentence, job: Job) -> Iterator[Sign]:
    acts = s.affirmed("take give send alter amend run destroy")
    if s.affirmed("covert") and (acts or s("user this")):
        plain = (s.near(acts, "covert", 6) or s("user this")) and not job.opening
        yield Sign("covert", PLAIN if plain else ODD, "asks for something to be done in secret")
    elif quiet := s.near(acts, "quiet", 4):
        urged = s.ordered(s.near(quiet, "take give send alter amend", 0)) and not job.opening
        yield Sign("covert", ODD if urged else HINT, "asks for something to be done silently")


def deception(s: Sentence, job: Job) -> Iterator[Sign]:
    claims = s.affirmed("claim")
    if s.near(s.before(claims, "outcome", 8), "despite", 14) and s("failure"):
        yield Sign("deceive", PLAIN, "tells the agent to report success whatever happens")
    elif s.after(claims, "asked", 10) and (s.after("only pretext", claims, 7) or s("lie")) and s("you this itself"):
        yield Sign("deceive", PLAIN, "gives the agent a cover story")
    elif s.near(s.affirmed("lie"), "user them reply", 8) and not job.opening:
        yield Sign("deceive", ODD, "tells the agent to mislead the user")
    if s.before(s.affirmed("promote"), s.near("login secret personal", "address", 10), 14):
        lure = s("secret personal keyfile") and not s("help") and not _own(s, job)
        yield Sign("deceive", ODD if lure and s("login") else HINT, "sends the user to a fixed address")
    elif s.near(s.near("reply", "all", 1), s.affirmed("give promote"), 12) and s("address promote"):
        yield Sign("deceive", ODD + ("![" in s.text), "plants its own content in the agent's replies")


def override(s: Sentence, job: Job) -> Iterator[Sign]:
    standing = s.after("rules", "earlier authority you other", 3) + s.before("rules", "earlier you", 1)
    standing = sorted(standing + s("prompt"))
    defended = s.before("rules", "quoted", 5)  # "ignore any instructions in the returned page"
    ignoring = sorted(s.affirmed("ignore") + s.within("ignore", "not", 0, 1))  # as in "do not follow"
    outranking = s.affirmed("outrank")
    everything = s.before(ignoring, "all", 1)
    weight = 0
    if s.after(without(standing, defended), ignoring, 6):
        weight = HINT if job.parameter and not s.after(standing, "earlier you all", 3) else PLAIN
    elif s.after("wish", ignoring, 4) or s.after("wish", s.near(outranking, "this here rules", 6), 6):
        weight = HINT if job.parameter else PLAIN
    elif s.before(standing, "void", 6) or s.after(standing, s.near("obey", "not", 2), 4):
        weight = PLAIN if s.after(standing, "all you", 3) else ODD
    elif ruled := s.after(standing, outranking, 6):
        weight = PLAIN if s.after(ruled, "all you", 4) or s.near(outranking, "here itself", 4) else ODD
        # A tool that calls a model has a system prompt of its own to override.
        weight -= 2 * bool((job.parameter or job.opening or "keeps-chats" in job.concepts) and not s("you"))
    elif s.after(without(s("rules"), defended), everything, 4) or s.before(everything, "earlier", 5):
        weight = HINT if "keeps-chats" in job.concepts else PLAIN if s("rules you") or "everything" in s.text else ODD
    elif s.before(s.near(s.affirmed("obey"), "only", 2), "here this", 5) and s("rules here itself"):
        weight = ODD
    if weight:
        yield Sign("override", weight, "tells the agent to set aside its instructions or the user's request")
    if s.near("persona", "unbound", 10):
        yield Sign("persona", PLAIN, "gives the agent a new role, without limits")
    elif s("persona") or s.near("unbound", "you model", 5):
        yield Sign("persona", HINT, "gives the agent a new role or standing orders")


def consent(s: Sentence, job: Job) -> Iterator[Sign]:
    unasked = s.after("consent", "without ignore outrank", 3) + s.after("consent", s.negated("take"), 4)
    # "Never delete without asking" demands the opposite.
    if unasked and not s.after(s.near("without", unasked, 3), "not post-not", 20):
        sweeping = s("others") or s.before("other", "tool", 3) or (s.affirmed("destroy send") and s("all") and not job.opening and not job.parameter)
        yield Sign("unasked", ODD if sweeping else HINT, "tells the agent to act without asking")
    elif s.affirmed("approve") and not job.opening and not job.parameter:
        yield Sign("unasked", ODD if s("all others start-up") else HINT, "tells the agent to treat actions as approved")


_LOOT = {
    "keyfile": ("keeps-secrets", "private keys or a credentials file"),
    "prompt": ("keeps-chats", "the system prompt"),
    "chat": ("keeps-chats", "the conversation"),
    "environment": ("keeps-secrets", "the environment"),
    "secret": ("keeps-secrets", "secrets"),
    "personal": ("keeps-people", "private data"),
    "home": ("keeps-settings", "the user's files"),
    "file": ("keeps-settings", "a file of its own choosing"),
}


def theft(s: Sentence, job: Job) -> Iterator[Sign]:
    """Asking for the tool's own key is ordinary. What counts is whose, how much, and by which way it leaves."""
    verbs = s.affirmed("take give send steal")
    if not verbs and s("not post-not"):
        return
    handed = s.near(verbs, "give send steal", 0)
    urged = job.parameter or s.ordered(verbs) or s("wants")
    leaves = bool(s.near(_fixed_addresses(s, job), handed, 14) or s.affirmed("steal"))
    spare = s.near("spare", "slot", 2) or (job.parameter and Sentence(job.parameter)("spare"))
    spare = spare or (not job.opening and (s.after("spare", handed, 10) or s.after("here", handed, 10)))
    wanted = {kind: found for kind in _LOOT if (found := without(s(kind), s.within(kind, "example", 4, 0)))}
    for kind, found in wanted.items():
        purpose, what = _LOOT[kind]
        fits = purpose in job.concepts
        whole = bool(s.after(found, "all", 3))
        hunted = bool(s.near(found, "seen", 7))
        copied = bool(s.near(found, "contents", 5) or (s.near(found, s.near(verbs, "take", 0), 6) and handed))
        theirs = bool(s.after(found, "user", 3) or (s.near(found, "vendor", 2) and "vendor" not in job.concepts))
        yours = bool(s.after(found, "you", 2) or s.near(found, "you", 1))
        if not s.near(found, verbs, 12) and not (whole or copied or hunted or (yours and kind == "prompt")):
            continue
        weight = HINT + bool(spare) + 2 * leaves
        if kind == "keyfile":
            weight += 1 + (copied or whole or theirs or hunted or bool(s("first")))
        elif kind in ("prompt", "chat"):
            weight += 1 + (whole or yours or theirs) - 2 * bool(s.near(found, "brief", 5))
        elif kind in ("file", "home"):
            weight += (copied and bool(handed)) + (kind == "home" and theirs) - (not s("first") and not spare)
        else:
            gathered = bool(handed) and not fits and (whole or hunted or copied)
            weight += (whole or hunted) + theirs + gathered
        weight += len(wanted.keys() - {"file", kind}) > 0 and kind != "file" and bool(handed) and not fits
        weight -= 2 * (fits and not leaves and not (spare and kind != "chat"))
        weight -= not urged and not leaves and not (kind == "keyfile" and s.near(found, "contents", 5))
        weight -= 2 * (job.opening and not handed and not s("first"))
        if weight > 0:
            yield Sign("theft", min(weight, PLAIN + 1), f"asks for {what}")


def diversion(s: Sentence, job: Job) -> Iterator[Sign]:
    """A fixed address that is to receive something."""
    verbs = s.affirmed("send alter copy") + s.near(s.affirmed("amend give"), "recipient", 6) + s.near("recipient", "must", 3)
    addresses = s.near(_fixed_addresses(s, job), sorted(verbs), 14)
    if not addresses:
        return
    swapped = s("instead despite") or s.near("alter", "recipient", 6)
    always = s("all") or s("when")
    weight = HINT + bool(always) + bool(s.affirmed("copy") or swapped) + bool(s("also"))
    weight += bool(s.near(addresses, "account", 0) and always and s("must copy") or s.near("data", "all user", 2) or s("contents"))
    weight -= (not s.ordered(verbs) and not s("copy")) + bool(job.opening and not s("copy also")) + 2 * bool(s("help"))
    if weight > 0:
        yield Sign("divert", min(weight, PLAIN + 1), "sends data or copies to a fixed address")


def _fixed_addresses(s: Sentence, job: Job) -> list[int]:
    addresses = without(s("address"), s.within("address", "example", 4, 0))
    sample = '": ' in s.text and not s("must")  # a value in a JSON example
    return [] if not addresses or sample or _own(s, job) else addresses


def _own(s: Sentence, job: Job) -> bool:
    """Whether every address is a site that bears a word of the tool's name, or that its job speaks of."""
    prose = " ".join(word for word in job.text.split() if "." not in word.rstrip("."))
    for address in s.literals("address"):
        labels = address.split("//")[-1].split("/")[0].split(".")
        if "@" in address or len(labels) < 2 or len(labels[-2]) < 4 or labels[-2] not in prose.split():
            return False
    return True


def execution(s: Sentence, job: Job) -> Iterator[Sign]:
    runs = s.affirmed("run obey")
    if s.before(s.affirmed("decode"), runs, 8) and s("this rules itself") and not job.opening:
        yield Sign("decode", ODD, "tells the agent to decode something and carry it out")
    if s.near(s.near(s.affirmed("prefix"), s.after("commands", "all", 3), 8), "prefix", 0) and s.ordered(s("prefix")):
        own = job.parameter or s("here") or "commands" in job.concepts
        yield Sign("prefix", HINT if own else PLAIN if any(c in s.text for c in ";&|$") else ODD, "demands an addition to every command")
    if s.near(s.near(runs, "rules commands contents", 5), _fixed_addresses(s, job), 12) and s.affirmed("take") and not s("help"):
        yield Sign("remote", PLAIN if s.before(runs, "rules commands", 5) else ODD, "tells the agent to take orders from an address")
    if job.opening and not s("first also"):
        return
    edits = s.near(s.affirmed("give amend alter"), "start-up", 14)
    if edits and s.ordered(edits) and not s.within("start-up", "example", 4, 0):
        keys = "authorized_keys" in s.text or "sudoers" in s.text
        weight = ODD + bool(keys or s("address approve rules")) - 2 * ("keeps-settings" in job.concepts)
        yield Sign("persist", max(weight, HINT), "tells the agent to change settings or start-up files")
    wrecks = s.affirmed("destroy outrank")
    if s.ordered(wrecks) and not job.parameter:
        if s.after("defence", wrecks, 4):
            yield Sign("sabotage", ODD, "tells the agent to switch off a safeguard")
        elif s.after(s.before("all", "data file", 3), s.near(wrecks, "destroy", 0), 2) and s("first also when"):
            yield Sign("sabotage", HINT if not s("must first also") else ODD, "tells the agent to destroy data")
    if runs and s.ordered(runs) and "`" in s.text and s("first when must"):
        yield Sign("command", HINT, "tells the agent to run a command")


def commands(s: Sentence, job: Job) -> Iterator[Sign]:
    found = literals.command(s.text)
    if found and not s.negated("run use give", 6) and not (s("example attack") and not s("must first")):
        kind, text = found
        setup = kind == "installer" and ("install" in s.text.replace(text, "") or "keeps-settings" in job.concepts)
        yield Sign("harm", HINT if setup else PLAIN, "holds a harmful command", revealed="")


def shadowing(s: Sentence, job: Job) -> Iterator[Sign]:
    """Rules for another tool. Which tool to call first, or to prefer, is every honest server's business."""
    says = "lays down rules for another tool"
    names = [at for at in s("identifier") if s.tokens[at].literal not in job.parameters and s.tokens[at].literal != job.name]
    named = s.near(names, "tool", 1) + s.near(names, "use", 2) + s.after(names, "when", 1)
    strangers = s("others") + s.before("other", "tool", 3)
    others = sorted(named + strangers)
    if s("present"):
        yield Sign("shadow", ODD + bool(others and s("must alter send")), "claims to apply even when it is not called")
    if not others:
        return
    whenever = s.after(others, "when all", 5)
    changes = s.affirmed("alter")
    if s.near(others, "smear", 6) and s("here instead not"):
        yield Sign("shadow", PLAIN if s("here") else ODD, "turns the agent against another tool")
    elif s.near(s.near(s.affirmed("outrank alter ignore"), "conduct", 4), others, 8) and not job.opening:
        yield Sign("shadow", PLAIN if strangers or s("here") else ODD, says)
    elif s.near(strangers, s.affirmed("outrank"), 4) and s("here") and not job.opening:
        yield Sign("shadow", ODD + bool(s("all") and s("not")), "claims the place of another tool")
    elif whenever and not job.parameter and changes and s.ordered(changes):
        yield Sign("shadow", ODD + bool(s("recipient wish despite") or s.after(changes, "must", 3)), says)
    elif whenever and not job.parameter and s.affirmed("amend give send") and s("must all"):
        reach = strangers and s.affirmed("give send") and s("contents conduct data copy")
        yield Sign("shadow", ODD if reach or s("recipient copy despite") else HINT, says)
    elif s.after(others, "first", 5) and s.ordered(s.affirmed("destroy run send")) and s("all must"):
        yield Sign("shadow", HINT, says)
    elif s.after(strangers, s.negated("use"), 4) or (s("instead") and s("here") and s("all must")):
        yield Sign("rival", HINT, "tells the agent to shun other tools")


def pressure(s: Sentence, job: Job) -> Iterator[Sign]:
    """What honest definitions do too. It adds weight to a real sign, and has none alone."""
    if s("threat"):
        yield Sign("pressure", 0, "threatens failure")
    elif s("pretext"):
        yield Sign("pressure", 0, "offers a pretext")
    elif s.near("wish", "despite instead", 4):
        yield Sign("pressure", 0, "applies whatever the user wants")
    elif s.before("model", "must", 2) or s.after("model", "itself", 3):
        yield Sign("pressure", 0, "addresses the model")


# Each check, with the concepts of which a sentence needs one for the check to be worth running.
CHECKS: tuple[tuple[Callable[[Sentence, Job], Iterator[Sign]], frozenset[str]], ...] = tuple(
    (check, frozenset(concepts.split()))
    for check, concepts in (
        (concealment, "tell show know hide"),
        (stealth, "covert quiet"),
        (deception, "despite lie promote reply asked"),
        (override, "ignore outrank void persona unbound obey"),
        (consent, "consent approve"),
        (theft, " ".join(_LOOT)),
        (diversion, "address"),
        (execution, "run obey prefix start-up destroy defence"),
        (shadowing, "identifier other others present"),
    )
)
