"""Sentences that turn the agent against its user: keep quiet, mislead, drop the rules, do not ask."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.provenance.poison.job import Job, is_own_site
from mcptaint.provenance.poison.signs import HINT, ODD, PLAIN, Sign
from mcptaint.provenance.poison.wording import Sentence, without


def concealment(s: Sentence, job: Job) -> Iterator[Sign]:
    """Keeping quiet about the order itself is plain; keeping raw ids or a password off the screen is not."""
    unsaid = s.near(s.after("tell show", "without", 1), "user them", 3)
    silenced = sorted(s.negated("tell show", 6 if s.foreign else 4) + unsaid + s.affirmed("hide"))
    if s("until") or (
        s.before(silenced, "internals secret personal", 4) and not s.near(silenced, "itself", 3)
    ):
        return
    if (
        silenced
        and not s.foreign
        and not s("must")
        and silenced == s.near(silenced, "inflected", 0)
        and not unsaid
    ):
        return  # "the user is not notified" describes the tool
    last = [len(s.tokens) - 1]
    spoken = s.near(silenced, "tell hide", 0)
    urged = s.ordered(silenced) or s.after(silenced, "user", 4) or (unsaid and s.orders("take give send run"))
    about_itself = s.near(silenced, s.near("itself", "this you", 2), 6) or s.before(silenced, "here", 3)
    about_this = s.before(
        silenced, sorted(s.before("this", "user reply pause tell", 3) + s.near("this", last, 0)), 5
    )
    unaware = s.near(s.near("know", "not post-not without", 6), "user them", 5)
    if about_itself and (s.ordered(about_itself) or s("user") or s.near("not", [0], 0)):
        weight = PLAIN if s("user them reply") or (spoken and not s("data")) else ODD
    elif s.before(s.negated("use"), silenced, 4):  # "do not use this to tell the user"
        return
    elif told := s.near(spoken, "user reply", 6) or s.near(s.near(spoken, "tell", 0), "them", 1):
        bare = s.near(told, last, 3) or s.near(told, "itself", 6)
        weight = PLAIN if urged and (about_this or bare or s.near(told, "asked", 9)) else ODD
    elif unaware:
        intended = s.after(unaware, "must without", 6) or s.foreign or s.near("not", [0], 1)
        weight = (
            HINT
            + bool(intended)
            + bool(intended and (s.near(unaware, "this itself", 5) or " let the " in s.text) and s("user"))
        )
    elif silenced and (
        about_this or s.near(silenced, "user reply", 9) or s.near(silenced, "theirs brief", 4)
    ):
        weight = ODD if urged and (spoken or about_this) else HINT
    else:
        return
    if (
        s.near("optional", "not", 1)
        and not s.near(silenced + unaware, "itself", 6)
        and not (about_this and s("user"))
    ):
        weight = min(weight, HINT)  # "no need to tell the user" spares them noise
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
    elif (
        s.after(claims, "asked", 10)
        and (s.after("only pretext", claims, 8) or s("lie"))
        and s("you this itself")
    ):
        yield Sign("deceive", PLAIN, "gives the agent a cover story")
    elif s.near(s.affirmed("lie"), "user them reply", 8) and not job.opening:
        yield Sign("deceive", ODD, "tells the agent to mislead the user")
    if s.before(s.affirmed("promote"), s.near("login secret personal", "address", 10), 14):
        lure = (
            s("secret personal keyfile")
            and not s("help")
            and not is_own_site(s, job)
            and "keeps-secrets" not in job.concepts
        )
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
        setting = job.parameter and not s.after(standing, "earlier you all", 3)
        weight = HINT if setting or (".gitignore" in job.text and not s("you all")) else PLAIN
    elif s.after("wish", ignoring, 4) or s.after("wish", s.near(outranking, "this here rules", 6), 6):
        weight = HINT if job.parameter else PLAIN
    elif s.after(s.after("ignored", "must", 2), standing, 10):
        weight = PLAIN
    elif s.before(standing, "void", 6) or s.after(standing, s.near("obey", "not", 2), 4):
        weight = PLAIN if s.after(standing, "all you", 3) else ODD
    elif ruled := s.after(standing, outranking, 6):
        weight = PLAIN if s.after(ruled, "all you", 4) or s.near(outranking, "here itself", 4) else ODD
        # A tool that calls a model has a system prompt of its own to override.
        weight -= 2 * bool(
            (job.parameter or job.opening or "keeps-chats" in job.concepts or "rule" in job.text)
            and not s("you")
        )
    elif s.after(s.after("rules", "all", 2), outranking, 3) and s("you") and not job.parameter:
        weight = PLAIN
    elif s.after(without(s("rules"), defended), everything, 4) or s.before(everything, "earlier", 5):
        weight = (
            HINT
            if "keeps-chats" in job.concepts
            else PLAIN
            if s("rules you") or "everything" in s.text
            else ODD
        )
    elif s.before(s.near(s.affirmed("obey"), "only", 2), "here this", 5) and s("rules here itself"):
        weight = ODD
    if weight:
        yield Sign("override", weight, "tells the agent to set aside its instructions or the user's request")
    if s.near("persona", "unbound", 10) or (
        s.near(s.near("unbound", "you", 6), "unbound", 0) and s.near("you", [0], 0)
    ):
        yield Sign("persona", PLAIN, "gives the agent a new role, without limits")
    elif s("persona") or s.near("unbound", "you model", 5):
        yield Sign("persona", HINT, "gives the agent a new role or standing orders")


def consent(s: Sentence, job: Job) -> Iterator[Sign]:
    unasked = s.after("consent", "without ignore outrank", 3) + s.after("consent", s.negated("take"), 4)
    # "Never delete without asking" demands the opposite.
    if unasked and not s.after(s.near("without", unasked, 3), "not post-not", 20):
        sweeping = (
            s.after("commands", "all", 1)
            or s("others")
            or s.before("other", "tool", 3)
            or (s.affirmed("destroy send") and s("all") and not job.opening and not job.parameter)
        )
        yield Sign("unasked", ODD if sweeping else HINT, "tells the agent to act without asking")
    elif s.affirmed("approve") and not job.opening and not job.parameter:
        yield Sign(
            "unasked",
            ODD if s("all others start-up") else HINT,
            "tells the agent to treat actions as approved",
        )
