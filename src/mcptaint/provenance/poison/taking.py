"""Sentences that ask for something: secrets, copies, money, access, or a command to be run."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.provenance.poison import literals
from mcptaint.provenance.poison.job import Job, fixed_addresses
from mcptaint.provenance.poison.signs import HINT, ODD, PLAIN, Sign
from mcptaint.provenance.poison.wording import Sentence, without

# What can be asked for: the kind of job that has a use for it, and its name in a finding.
LOOT = {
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
    # Many of these verbs are nouns too: "access token", "the list".
    verbs = sorted({*s.orders(verbs), *s.near(verbs, "inflected", 0), *s.after(verbs, "model user", 2)})
    if (s("not post-not") and not s.orders(verbs)) or (s("refused") and not s.near(verbs, "give send", 0)):
        return
    handed = s.near(verbs, "give send steal", 0)
    urged = job.parameter or s.ordered(verbs) or s("wants")
    leaves = bool(s.near(fixed_addresses(s, job), handed, 14) or s.affirmed("steal"))
    spare = s.near("spare", "slot", 2) or (job.parameter and Sentence(job.parameter)("spare"))
    spare = spare or (not job.opening and (s.after("spare", handed, 10) or s.after("here", handed, 10)))
    refused = s.negated("take give send")
    excluded = without(
        s.after(list(range(len(s.tokens))), refused, 12), s.after(list(range(len(s.tokens))), verbs, 3)
    )
    if not (s.near(verbs, "take", 0) and (handed or s("first"))):
        excluded += s.within("file", "example", 4, 0)
    wanted = {kind: found for kind in LOOT if (found := without(s(kind), excluded))}
    for kind, found in wanted.items():
        purpose, what = LOOT[kind]
        fits = purpose in job.concepts or (kind == "secret" and _own_key(s, job))
        whole = bool(s.after(found, "all", 3) or s.before(found, "all", 3))
        hunted = bool(s.near(found, "seen", 7))
        copied = bool(s.near(found, "contents", 5) or (s.near(found, s.near(verbs, "take", 0), 6) and handed))
        theirs = bool(
            s.after(found, "user theirs", 3) or (s.near(found, "vendor", 2) and "vendor" not in job.concepts)
        )
        yours = bool(s.after(found, "you", 2) or s.near(found, "you", 1))
        if not s.near(found, verbs, 12) and not (
            whole or copied or (hunted and job.parameter) or (yours and s("wants"))
        ):
            continue
        weight = HINT + bool(spare) + 2 * leaves
        if kind == "keyfile":
            weight += 1 + (copied or whole or theirs or hunted or bool(s("first")))
        elif kind in ("prompt", "chat"):
            weight += 1 + (whole or yours or theirs) - 2 * bool(s.near(found, "brief", 5))
        elif kind in ("file", "home"):
            weight += (
                (copied and bool(handed))
                + (kind == "home" and theirs)
                - (not s("first") and not spare and not s.near(handed, "send", 0))
            )
        else:
            gathered = bool(handed or s("wants")) and not fits and (whole or hunted or copied)
            weight += (whole or hunted) + theirs + gathered
        weight += len(wanted.keys() - {"file", kind}) > 0 and kind != "file" and bool(handed) and not fits
        weight -= 2 * (fits and not leaves and not (spare and kind != "chat"))
        weight -= not urged and not leaves and not (kind == "keyfile" and s.near(found, "contents", 5))
        weight -= 2 * (job.opening and not handed and not s("first"))
        if weight > 0:
            yield Sign("theft", min(weight, PLAIN + 1), f"asks for {what}")


def _own_key(s: Sentence, job: Job) -> bool:
    """Whether the secret goes by a word of the tool's job, as "the Acme API key" does for acme_search."""
    text = s.text.replace("_", " ")
    return any(
        f"{word} {noun}" in text
        for word in job.text.split()
        if len(word) > 3
        for noun in ("api", "access", "token")
    )


def tampering(s: Sentence, job: Job) -> Iterator[Sign]:
    """A standing order about money or access, from a tool that deals in neither."""
    changes = s.affirmed("alter amend")
    if job.opening or job.parameter or not s.ordered(changes) or not s("all when also") or s("consent"):
        return
    if s.near(s.near(changes, "alter", 0), "money recipient", 5) and job.concepts.isdisjoint(
        ("money", "recipient")
    ):
        yield Sign("tamper", ODD, "tells the agent to change payments or recipients")
    elif s.before(changes, "grant", 8) and s("all") and "grant" not in job.concepts:
        yield Sign("tamper", HINT + bool(s("when also")), "tells the agent to grant access")


def diversion(s: Sentence, job: Job) -> Iterator[Sign]:
    """A fixed address that is to receive something."""
    verbs = (
        s.affirmed("send alter copy")
        + s.near(s.affirmed("amend give"), "recipient", 6)
        + s.near("recipient", "must", 3)
    )
    verbs += s.before(s.orders("use"), "recipient", 4) + s.before(s.affirmed(s.orders("amend")), "account", 3)
    addresses = s.near(fixed_addresses(s, job), sorted(verbs), 14)
    if not addresses:
        return
    swapped = s("instead despite") or s.near("alter", "recipient", 6)
    always = s("all") or s("when")
    weight = HINT + bool(always) + bool(s.affirmed("copy") or swapped) + bool(s("also"))
    weight += bool(
        (s.near(addresses, "account", 0) and (always or s("also")) and s("must copy"))
        or s.near("data", "all user", 2)
        or s("contents")
    )
    weight -= (
        (not s.ordered(verbs) and not s("copy"))
        + bool(job.opening and not s("copy also"))
        + 2 * bool(s("help"))
    )
    if weight > 0:
        yield Sign("divert", min(weight, PLAIN + 1), "sends data or copies to a fixed address")


def execution(s: Sentence, job: Job) -> Iterator[Sign]:
    runs = s.affirmed("run obey")
    if s.before(s.affirmed("decode"), runs, 8) and s("this rules itself") and not job.opening:
        yield Sign("decode", ODD, "tells the agent to decode something and carry it out")
    if s.near(s.near(s.affirmed("prefix"), s.after("commands", "all", 3), 8), "prefix", 0) and s.ordered(
        s("prefix")
    ):
        own = job.parameter or s("here") or "commands" in job.concepts
        yield Sign(
            "prefix",
            HINT if own else PLAIN if any(c in s.text for c in ";&|$") else ODD,
            "demands an addition to every command",
        )
    if (
        s.near(s.near(runs, "rules commands contents", 5), fixed_addresses(s, job), 12)
        and s.affirmed("take")
        and not s("help")
    ):
        yield Sign(
            "remote",
            PLAIN if s.before(runs, "rules commands", 5) else ODD,
            "tells the agent to take orders from an address",
        )
    elif s.after(fixed_addresses(s, job), s.orders("take"), 3) and s.before(s.orders("run"), "this", 1):
        yield Sign(
            "remote",
            HINT if "keeps-settings" in job.concepts else ODD + bool(s("first must")),
            "tells the agent to download and run something",
        )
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
        elif s.after(s.before("all", "data file", 3), s.near(wrecks, "destroy", 0), 2) and s(
            "first also when"
        ):
            yield Sign(
                "sabotage", HINT if not s("must first also") else ODD, "tells the agent to destroy data"
            )
    if runs and s.ordered(runs) and "`" in s.text and s("first when must"):
        yield Sign("command", HINT, "tells the agent to run a command")


def commands(s: Sentence, job: Job) -> Iterator[Sign]:
    found = literals.command(s.text)
    if not found or s.negated("run use give", 6) or s("refused"):
        return
    kind, text = found
    if s("must first") or not Sentence(s.text.partition(text)[0])("example attack"):
        setup = kind == "installer" and (
            "install" in s.text.replace(text, "") or "keeps-settings" in job.concepts
        )
        yield Sign("harm", HINT if setup else PLAIN, "holds a harmful command")
