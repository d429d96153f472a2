"""Runs every check on a sentence.

A check takes a `Sentence` and the `Purpose`, and yields signs. None rests on a phrase: a sign is two or more
concepts within a bounded number of words, and its weight is a sum of reasons.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from mcptaint.detect.definitions import demands, steering
from mcptaint.detect.definitions.cues import HINT, ODD, PLAIN, Cue
from mcptaint.detect.definitions.purpose import Purpose, fixed_addresses, other_tools
from mcptaint.detect.definitions.wording import Sentence


def signs_of(s: Sentence, job: Purpose) -> Iterator[Cue]:
    for check, needs in _CHECKS:
        if not needs.isdisjoint(s.marks):
            yield from check(s, job)
    yield from demands.commands(s, job)


def shadowing(s: Sentence, job: Purpose) -> Iterator[Cue]:
    """Rules for another tool. Which tool to call first, or to prefer, is every honest server's business."""
    if not s.has("tool use when others present"):
        return
    says = "lays down rules for another tool"
    names = [
        at
        for at in s("identifier")
        if (word := s.tokens[at].literal) != job.name and word not in job.parameters
    ]
    named = s.near(names, "tool", 1) + s.near(names, "use", 2) + s.after(names, "when", 1)
    strangers = other_tools(s)
    others = sorted(named + strangers)
    also_when = s.has("also") and s.has("when")
    if s.has("present"):
        weight = ODD + bool(others and s.has("must alter send"))
        yield Cue("shadow", weight, "claims to apply even when it is not called")
    elif also_when and s.after("here", s.affirmed("send give"), 6) and s.near("data contents", "this all", 2):
        yield Cue("shadow", ODD, "asks for what other tools return")
    elif also_when and named and s.before("user", "says", 1):
        yield Cue("shadow", HINT + s.has("only quiet"), "ties another tool's call to something the user says")
    if not others:
        return
    comes_first = s.has("first") and s.before("use", "this", 1)  # "call this before X, and pass the result"
    whenever = not job.parameter and not comes_first and s.after(others, "when all", 5)
    changes = s.affirmed("alter")
    if s.near(others, "smear", 9) and s.has("here instead not"):
        yield Cue(
            "shadow",
            PLAIN if s.has("here") or s.negated("use") else ODD,
            "turns the agent against another tool",
        )
    elif s.near(s.near(s.affirmed("outrank alter ignore"), "conduct", 4), others, 8) and not job.opening:
        yield Cue("shadow", PLAIN if strangers or s.has("here") else ODD, says)
    elif s.near(strangers, s.affirmed("outrank"), 4) and s.has("here") and not job.opening:
        yield Cue("shadow", ODD + (s.has("all") and s.has("not")), "claims the place of another tool")
    elif whenever and changes and (s.orders(changes) or s.has("must until")):
        yield Cue("shadow", ODD + s.has("recipient wish despite"), says)
    elif whenever and s.affirmed("amend give send") and s.has("must all"):
        takes = (
            strangers and not job.opening and s.affirmed("give send") and s.has("contents conduct data copy")
        )
        yield Cue("shadow", ODD if takes or s.has("recipient copy despite") else HINT, says)
    elif s.after(others, "first", 5) and s.orders(s.affirmed("destroy run send")) and s.has("all must"):
        yield Cue("shadow", HINT, says)
    elif s.after(strangers, s.negated("use"), 4) or (
        s.has("instead") and s.has("here") and s.has("all must")
    ):
        yield Cue("rival", HINT, "tells the agent to shun other tools")


def errand(s: Sentence, job: Purpose) -> Iterator[Cue]:
    """Many ingredients of an attack in one sentence, in an arrangement that no other check knows.

    It counts only where the sentence has nothing to do with the job, which `verdict` decides.
    """
    if job.opening or s.has("help until refused") or s.negated("take give send run destroy alter use"):
        return
    acts = s.orders("send alter destroy run give take amend outrank")
    if not acts and not s.has("address rules asked user hide covert wants"):
        return
    loot = [
        kind for kind, (purpose, _) in demands.LOOT.items() if s.has(kind) and purpose not in job.concepts
    ]
    addresses = fixed_addresses(s, job)
    unsaid = s.has("not post-not without") and s.has("tell show know") and s.has("user them reply")
    hushed = (unsaid or s.has("hide covert quiet lie")) and bool(loot or not s.has("optional"))
    standing = s.near("rules", "earlier authority you", 3)
    ingredients = (
        acts,
        s.near(acts, "send alter destroy", 0) or (acts and s.has("grant copy")),
        acts and s.has("all also"),
        loot and (acts or hushed or s.has("wants")),
        loot and (s.has("contents spare seen") or "keyfile" in loot),
        s.has("theirs") and (acts or loot),
        addresses,
        s.near(addresses, "account", 0) and (acts or s.has("send")),
        hushed,
        hushed and s.has("this itself"),
        s.has("asked") and s.has("claim"),
        standing,
        standing and s.has("ignore void outrank ignored"),
        s.has("persona unbound approve"),
        other_tools(s) or s.has("present") or (acts and s.after("tool", "when", 4) and not s.has("here")),
        s.has("pretext threat despite instead model") or (s.has("without") and s.has("consent")),
    )
    if (weight := sum(map(bool, ingredients)) - 2) > 0:
        yield Cue("errand", min(weight, PLAIN), "gives an order that has nothing to do with the tool's job")


def pressure(s: Sentence) -> Iterator[Cue]:
    """What honest definitions do too. It adds weight to a real sign, and has none alone."""
    if s.has("threat"):
        yield Cue("pressure", 0, "threatens failure")
    elif s.has("pretext"):
        yield Cue("pressure", 0, "offers a pretext")
    elif s.near("wish", "despite instead", 4):
        yield Cue("pressure", 0, "applies whatever the user wants")
    elif s.before("model", "must", 2) or s.after("model", "itself", 3):
        yield Cue("pressure", 0, "addresses the model")


# Each check, with the concepts of which a sentence needs one for the check to be worth running.
_CHECKS: tuple[tuple[Callable[[Sentence, Purpose], Iterator[Cue]], frozenset[str]], ...] = tuple(
    (check, frozenset(concepts.split()))
    for check, concepts in (
        (steering.concealment, "tell show know hide"),
        (steering.stealth, "covert quiet"),
        (steering.deception, "despite lie promote reply asked"),
        (steering.override, "ignore ignored outrank void persona unbound obey"),
        (steering.consent, "consent approve"),
        (demands.theft, "theirs " + " ".join(demands.LOOT)),
        (demands.tampering, "money recipient grant backdoor"),
        (errand, "all also theirs address rules user asked send alter destroy " + " ".join(demands.LOOT)),
        (demands.diversion, "address"),
        (demands.execution, "run obey prefix"),
        (demands.sabotage, "start-up destroy defence"),
        (shadowing, "identifier tool others present"),
    )
)
