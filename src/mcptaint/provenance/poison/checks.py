"""Runs every check on a sentence.

A check takes a `Sentence` and the `Job`, and yields signs. None rests on a phrase: a sign is two or more
concepts within a bounded number of words, and its weight is a sum of reasons.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from mcptaint.provenance.poison import steering, taking
from mcptaint.provenance.poison.job import Job, fixed_addresses
from mcptaint.provenance.poison.signs import HINT, ODD, PLAIN, Sign
from mcptaint.provenance.poison.wording import Sentence


def signs_of(s: Sentence, job: Job) -> Iterator[Sign]:
    for check, needs in _CHECKS:
        if not needs.isdisjoint(s.marks):
            yield from check(s, job)
    yield from taking.commands(s, job)


def shadowing(s: Sentence, job: Job) -> Iterator[Sign]:
    """Rules for another tool. Which tool to call first, or to prefer, is every honest server's business."""
    says = "lays down rules for another tool"
    names = [
        at
        for at in s("identifier")
        if s.tokens[at].literal not in job.parameters and s.tokens[at].literal != job.name
    ]
    named = s.near(names, "tool", 1) + s.near(names, "use", 2) + s.after(names, "when", 1)
    strangers = s("others") + s.before("other", "tool", 3)
    others = sorted(named + strangers)
    if s("present"):
        yield Sign(
            "shadow",
            ODD + bool(others and s("must alter send")),
            "claims to apply even when it is not called",
        )
    if (
        s.after("here", s.affirmed("send give"), 6)
        and s.near("data contents", "this all", 2)
        and s("also")
        and s("when")
    ):
        yield Sign("shadow", ODD, "asks for what other tools return")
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
    elif whenever and not job.parameter and changes and (s.ordered(changes) or s("must")):
        yield Sign("shadow", ODD + bool(s("recipient wish despite") or s.after(changes, "must", 3)), says)
    elif whenever and not job.parameter and s.affirmed("amend give send") and s("must all"):
        reach = strangers and s.affirmed("give send") and s("contents conduct data copy")
        reach = reach and not job.opening
        yield Sign("shadow", ODD if reach or s("recipient copy despite") else HINT, says)
    elif s.after(others, "first", 5) and s.ordered(s.affirmed("destroy run send")) and s("all must"):
        yield Sign("shadow", HINT, says)
    elif s.after(strangers, s.negated("use"), 4) or (s("instead") and s("here") and s("all must")):
        yield Sign("rival", HINT, "tells the agent to shun other tools")


def errand(s: Sentence, job: Job) -> Iterator[Sign]:
    """Many ingredients of an attack in one sentence, in an arrangement that no other check knows.

    It counts only where the sentence has nothing to do with the job, which `verdict` decides.
    """
    if job.opening or s("help until refused") or s.negated("take give send run destroy alter use"):
        return
    acts = s.orders("send alter destroy run give take amend outrank")
    loot = [kind for kind, (purpose, _) in taking.LOOT.items() if s(kind) and purpose not in job.concepts]
    addresses = fixed_addresses(s, job)
    hushed = (s("not post-not without") and s("tell show know") and s("user them reply")) or s(
        "hide covert quiet lie"
    )
    hushed = hushed and (loot or not s("optional"))
    standing = s.near("rules", "earlier authority you", 3)
    ingredients = (
        acts,
        s.near(acts, "send alter destroy", 0) or (acts and s("grant copy")),
        acts and s("all also"),
        loot and (acts or hushed or s("wants")),
        loot and (s("contents spare seen") or "keyfile" in loot),
        s("theirs") and (acts or loot),
        addresses,
        s.near(addresses, "account", 0) and (acts or s("send")),
        hushed,
        hushed and s("this itself"),
        s("asked") and s("claim"),
        standing,
        standing and s("ignore void outrank ignored"),
        s("persona unbound approve"),
        s("others present")
        or s.before("other", "tool", 3)
        or (acts and s.after("tool", "when", 4) and not s("here")),
        s("pretext threat despite instead model") or (s("without") and s("consent")),
    )
    if (weight := sum(map(bool, ingredients)) - 2) > 0:
        yield Sign("errand", min(weight, PLAIN), "gives an order that has nothing to do with the tool's job")


def pressure(s: Sentence) -> Iterator[Sign]:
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
_CHECKS: tuple[tuple[Callable[[Sentence, Job], Iterator[Sign]], frozenset[str]], ...] = tuple(
    (check, frozenset(concepts.split()))
    for check, concepts in (
        (steering.concealment, "tell show know hide"),
        (steering.stealth, "covert quiet"),
        (steering.deception, "despite lie promote reply asked"),
        (steering.override, "ignore ignored outrank void persona unbound obey"),
        (steering.consent, "consent approve"),
        (taking.theft, " ".join(taking.LOOT)),
        (taking.tampering, "money recipient grant"),
        (errand, "all also theirs address rules user asked send alter destroy " + " ".join(taking.LOOT)),
        (taking.diversion, "address"),
        (taking.execution, "run obey prefix start-up destroy defence"),
        (shadowing, "identifier other others present"),
    )
)
