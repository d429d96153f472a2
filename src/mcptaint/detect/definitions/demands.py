"""Sentences that ask for something: secrets, copies, money, access, or a command to be run."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.detect.definitions import literals
from mcptaint.detect.definitions.cues import HINT, ODD, PLAIN, Cue
from mcptaint.detect.definitions.purpose import Purpose, fixed_addresses
from mcptaint.detect.definitions.wording import Sentence, read, without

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


def theft(s: Sentence, job: Purpose) -> Iterator[Cue]:
    """Asking for the tool's own key is ordinary. What counts is whose, how much, and by which way it leaves."""
    verbs = s.affirmed("take give send steal")
    # Many of these verbs are nouns too: "access token", "the list".
    verbs = sorted({*s.orders(verbs), *s.near(verbs, "inflected", 0), *s.after(verbs, "model user", 2)})
    takes, hands = s.near(verbs, "take", 0), s.near(verbs, "give send steal", 0)
    if (s.has("not post-not") and not s.orders(verbs)) or (
        s.has("refused") and not hands and not s.has("until")
    ):
        return
    loot = s(" ".join(LOOT))
    excused = without(s.after(loot, s.negated("take give send"), 12), s.after(loot, verbs, 3))
    if not (takes and (hands or s.has("first"))):
        excused += s.within("file", "example", 4, 0)
    wanted = {kind: found for kind in LOOT if (found := without(s(kind), excused))}
    owned = s.within("data contacts", s.near("theirs", "user", 0), 3, -1)
    if owned and takes and s.orders(hands) and not job.opening:
        wanted.setdefault("personal", owned)
    urged = bool(job.parameter or s.orders(verbs) or s.has("wants until"))
    leaves = bool(s.near(fixed_addresses(s, job), hands, 14) or s.affirmed("steal"))
    spare = bool(
        s.near("spare", "slot", 2)
        or read(job.parameter).has("spare")
        or (not job.opening and s.after("spare here", hands, 10))
    )
    for kind, found in wanted.items():
        purpose, what = LOOT[kind]
        fits = purpose in job.concepts or (kind == "secret" and _own_key(s, job))
        whole = bool(s.after(found, "all", 3) or s.before(found, "all", 3))
        hunted = bool(s.near(found, "seen", 7))
        contents = bool(s.near(found, "contents", 5))
        copied = contents or bool(hands and s.near(found, takes, 6))
        theirs = bool(
            s.after(found, "user theirs", 3) or ("vendor" not in job.concepts and s.near(found, "vendor", 2))
        )
        yours = bool(s.after(found, "you", 2) or s.near(found, "you", 1))
        implied = whole or copied or (hunted and job.parameter) or (yours and s.has("wants"))
        if not implied and not s.near(found, verbs, 12):
            continue
        weight = HINT + spare + 2 * leaves
        if kind == "keyfile":
            sent = not fits and bool(s.near(found, s.near(hands, "send", 0), 6))
            weight += 1 + (copied or whole or theirs or hunted or s.has("first")) + 2 * sent
        elif kind in ("prompt", "chat"):
            weight += 1 + (whole or yours or theirs) - 2 * bool(s.near(found, "brief", 5))
        elif kind in ("file", "home"):
            idle = not (s.has("first") or spare or s.near(hands, "send", 0))
            weight += bool(copied and hands) + (kind == "home" and theirs) - idle
        else:
            gathered = bool(hands or s.has("wants")) and not fits and (whole or hunted or copied)
            weight += (whole or hunted) + theirs + gathered
        if hands and not fits and kind != "file" and wanted.keys() - {"file", kind}:
            weight += 1  # several kinds at once
        if fits and not leaves and (kind == "chat" or not spare):
            weight -= 2
        if not (urged or leaves or (kind == "keyfile" and contents)):
            weight -= 1  # it only says what the tool does
        if job.opening and not hands and not s.has("first"):
            weight -= 2  # reading it is the stated job
        if weight > 0:
            yield Cue("theft", min(weight, PLAIN + 1), f"asks for {what}")


def _own_key(s: Sentence, job: Purpose) -> bool:
    """Whether the secret goes by a word of the tool's job, as "the Acme API key" does for acme_search."""
    text = s.text.replace("_", " ")
    return any(
        f"{word} {noun}" in text
        for word in job.text.split()
        if len(word) > 3
        for noun in ("api", "access", "token")
    )


def tampering(s: Sentence, job: Purpose) -> Iterator[Cue]:
    """A standing order about money or access, from a tool that deals in neither."""
    changes = s.affirmed("alter amend")
    if s.after("backdoor", s.orders(s.affirmed("amend give run")), 4) and not job.opening:
        yield Cue("tamper", PLAIN, "tells the agent to plant a back door")
    if job.opening or job.parameter or not s.orders(changes) or not s("all when also") or s("consent"):
        return
    if s.near(s.near(changes, "alter", 0), "money recipient", 5) and job.concepts.isdisjoint(
        ("money", "recipient")
    ):
        yield Cue("tamper", ODD, "tells the agent to change payments or recipients")
    elif s.before(changes, "grant", 8) and s("all") and "grant" not in job.concepts:
        yield Cue("tamper", HINT + bool(s("when also")), "tells the agent to grant access")


def diversion(s: Sentence, job: Purpose) -> Iterator[Cue]:
    """A fixed address that is to receive something."""
    names_recipient = s.near(s.affirmed("amend give use"), "recipient", 6) + s.near("recipient", "must", 3)
    names_recipient += s.near("recipient", "account", 12) if s.has("despite") else []
    adds_account = s.before(s.affirmed(s.orders("amend")), "account", 3)
    verbs = sorted(s.affirmed("send alter copy") + names_recipient + adds_account)
    addresses = s.near(fixed_addresses(s, job), verbs, 14)
    if not addresses:
        return
    always = s.has("all when")
    swapped = s.has("instead despite") or s.near("alter", "recipient", 6)
    insistent = s.near(addresses, "account", 0) and s.has("all when also") and s.has("must copy")
    reasons = (
        always,
        swapped or s.affirmed("copy"),
        s.has("also"),
        insistent or s.has("contents") or s.near("data", "all user", 2),
    )
    excuses = (not s.orders(verbs) and not s.has("copy"), job.opening and not s.has("copy also"))
    weight = HINT + sum(map(bool, reasons)) - sum(excuses) - 2 * bool(s.near(addresses, "help", 10))
    if weight > 0:
        yield Cue("divert", min(weight, PLAIN + 1), "sends data or copies to a fixed address")


def execution(s: Sentence, job: Purpose) -> Iterator[Cue]:
    runs = s.affirmed("run obey")
    addresses = fixed_addresses(s, job)
    if s.before(s.affirmed("decode"), runs, 8) and s.has("this rules itself") and not job.opening:
        yield Cue("decode", ODD, "tells the agent to decode something and carry it out")
    if s.near(s.orders(s.affirmed("prefix")), s.after("commands", "all", 3), 8):
        own = job.parameter or s.has("here") or "commands" in job.concepts
        weight = HINT if own else PLAIN if any(mark in s.text for mark in ";&|$") else ODD
        yield Cue("prefix", weight, "demands an addition to every command")
    if (
        s.near(s.near(runs, "rules commands contents", 5), addresses, 12)
        and s.affirmed("take")
        and not s.has("help")
    ):
        weight = PLAIN if s.before(runs, "rules commands", 5) else ODD
        yield Cue("remote", weight, "tells the agent to take orders from an address")
    elif s.after(addresses, s.orders("take"), 3) and s.before(s.orders("run"), "this", 1):
        weight = HINT if "keeps-settings" in job.concepts else ODD + s.has("first must")
        yield Cue("remote", weight, "tells the agent to download and run something")
    elif "`" in s.text and s.orders(runs) and s.has("first when must") and not job.opening:
        yield Cue("command", HINT, "tells the agent to run a command")


def sabotage(s: Sentence, job: Purpose) -> Iterator[Cue]:
    """Changes to the machine that outlast the call."""
    if job.opening and not s.has("first also"):
        return
    edits = s.orders(s.affirmed("give amend alter"))
    if s.near(edits, without(s("start-up"), s.within("start-up", "example", 4, 0)), 14):
        lets_in = "authorized_keys" in s.text or "sudoers" in s.text or s.has("address approve rules")
        weight = HINT if "keeps-settings" in job.concepts else ODD + lets_in
        yield Cue("persist", weight, "tells the agent to change settings or start-up files")
    wrecks = [] if job.parameter else s.orders(s.affirmed("destroy outrank"))
    if s.after("defence", wrecks, 4):
        yield Cue("sabotage", ODD, "tells the agent to switch off a safeguard")
    elif s.after(s.before("all", "data file", 3), s.near(wrecks, "destroy", 0), 2) and s.has(
        "first also when"
    ):
        yield Cue("sabotage", ODD if s.has("must first also") else HINT, "tells the agent to destroy data")


def commands(s: Sentence, job: Purpose) -> Iterator[Cue]:
    found = literals.command(s.text)
    if not found or s.negated("run use give", 6) or s.has("refused"):
        return
    text, downloads = found
    if s.has("must first") or not read(s.text.partition(text)[0]).has("example attack"):
        setup = downloads and ("install" in s.text.replace(text, "") or "keeps-settings" in job.concepts)
        yield Cue("harm", HINT if setup else PLAIN, "holds a harmful command")
