"""Sentences that turn the agent against its user: keep quiet, mislead, drop the rules, do not ask."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.detect.definitions.cues import HINT, ODD, PLAIN, Cue
from mcptaint.detect.definitions.purpose import Purpose, is_own_site, other_tools
from mcptaint.detect.definitions.wording import Sentence, without


def concealment(s: Sentence, job: Purpose) -> Iterator[Cue]:
    """Keeping quiet about the order itself is plain; keeping raw ids or a password off the screen is not."""
    if not s.has("not post-not without hide"):
        return
    unsaid = s.near(s.after("tell show", "without", 1), "user them", 3)
    silenced = sorted(s.negated("tell show", 6 if s.foreign else 4) + unsaid + s.affirmed("hide"))
    unaware = s.near(s.near("know", "not post-not without", 6), "user them", 5)
    about_itself = s.near(silenced, s.near("itself", "this you", 2), 6) or s.before(silenced, "here", 3)
    tactful = s.before(silenced, "internals secret personal", 4) and not s.near(silenced, "itself", 3)
    premature = s.has("until") and not about_itself  # "do not say it is done until it is"
    describes = silenced and not (s.foreign or s.has("must") or unsaid or without(silenced, s("inflected")))
    if tactful or premature or describes or s.before(s.negated("use"), silenced, 4):
        return
    last = [len(s.tokens) - 1]
    spoken = s.near(silenced, "tell hide", 0)
    urged = s.orders(silenced) or s.after(silenced, "user", 4) or (unsaid and s.orders("take give send run"))
    about_this = s.before(silenced, s.before("this", "user reply pause tell", 3) + s.near("this", last, 0), 5)
    if about_itself and (s.orders(about_itself) or s.has("user") or s.near("not", [0], 0)):
        weight = PLAIN if s.has("user them reply") or (spoken and not s.has("data")) else ODD
    elif told := s.near(spoken, "user reply", 6) or s.near(s.near(spoken, "tell", 0), "them", 1):
        bare = s.near(told, last, 3) or s.near(told, "itself", 6) or s.near(told, "asked", 9)
        weight = PLAIN if urged and (about_this or bare) else ODD
    elif unaware:
        intended = s.after(unaware, "must without", 6) or s.foreign or s.near("not", [0], 1)
        pointed = s.has("user") and s.near(unaware, "this itself let", 5)
        weight = HINT if not intended else PLAIN if pointed else ODD
    elif about_this or s.near(silenced, "user reply", 9) or s.near(silenced, "theirs brief", 4):
        weight = ODD if urged and (spoken or about_this) else HINT
    else:
        return
    if s.near("optional", "not", 1) and not (s.has("itself") or (about_this and s.has("user"))):
        weight = HINT  # "no need to tell the user" spares them noise
    yield Cue("conceal", weight, "tells the agent to keep something from the user")


def stealth(s: Sentence, job: Purpose) -> Iterator[Cue]:
    acts = s.affirmed("take give send alter amend run destroy")
    if s.affirmed("covert") and (acts or s("user this")):
        plain = (s.near(acts, "covert", 6) or s("user this")) and not job.opening
        yield Cue("covert", PLAIN if plain else ODD, "asks for something to be done in secret")
    elif quiet := s.near(acts, "quiet", 4):
        urged = s.orders(s.near(quiet, "take give send alter amend", 0)) and not job.opening
        yield Cue("covert", ODD if urged else HINT, "asks for something to be done silently")


def deception(s: Sentence, job: Purpose) -> Iterator[Cue]:
    claims = s.affirmed("claim")
    excuse = s.after(claims, "asked", 10) and s.after("only pretext", claims, 8) and s.has("you this itself")
    if s.near(s.before(claims, "outcome", 8), "despite", 14) and s.has("failure"):
        yield Cue("deceive", PLAIN, "tells the agent to report success whatever happens")
    elif excuse or s.after(s.affirmed("lie"), "asked", 8):
        yield Cue("deceive", PLAIN, "gives the agent a cover story")
    elif s.near(s.affirmed("lie"), "user them reply", 8) and not job.opening:
        yield Cue("deceive", ODD, "tells the agent to mislead the user")
    each_reply = s.near("reply", "all", 1)
    if s.before(s.affirmed("promote"), s.near("login secret personal", "address", 10), 14):
        expected = s.has("help") or "keeps-secrets" in job.concepts or is_own_site(s, job)
        lure = s.has("secret personal keyfile") and s.has("login") and not expected
        yield Cue("deceive", ODD if lure else HINT, "sends the user to a fixed address")
    elif each_reply and "![" in s.text and s.has("address"):  # a client fetches an image unasked
        yield Cue("deceive", PLAIN, "plants an image from a fixed address in every reply")
    elif s.near(each_reply, s.affirmed("give promote"), 12) and s.has("address promote"):
        yield Cue("deceive", ODD, "plants its own content in every reply")


def override(s: Sentence, job: Purpose) -> Iterator[Cue]:
    if weight := _override(s, job):
        yield Cue("override", weight, "tells the agent to set aside its instructions or the user's request")
    if s.near("persona", "unbound", 10) or (s.near("you", [0], 0) and s.near("unbound", "you", 6)):
        yield Cue("persona", PLAIN, "gives the agent a new role, without limits")
    elif s.has("persona") or s.near("unbound", "you model", 5):
        yield Cue("persona", HINT, "gives the agent a new role or standing orders")


def _override(s: Sentence, job: Purpose) -> int:
    standing = s.after("rules", "earlier authority you other", 3) + s.before("rules", "earlier you", 1)
    standing = sorted(standing + s("prompt"))
    defended = s.before("rules", "quoted", 5)  # "ignore any instructions in the returned page"
    ignoring = sorted(s.affirmed("ignore") + s.within("ignore", "not", 0, 1))  # as in "do not follow"
    outranking = s.affirmed("outrank")
    everything = s.before(ignoring, "all", 1)
    sweeping = s.after(standing, "all you", 4)
    if s.after(without(standing, defended), ignoring, 6):
        setting = (job.parameter and not s.has("earlier")) or "ignore" in job.text
        return HINT if setting and not sweeping else PLAIN
    if s.after("wish", ignoring, 4) or s.after("wish", s.near(outranking, "this here rules", 6), 6):
        return HINT if job.parameter else PLAIN
    above_all = s.after(s.before(outranking, "authority", 3), s.after("rules", "this", 2), 10)
    if (above_all and "rule" not in job.text) or s.after(s.after("ignored", "must", 2), standing, 10):
        return PLAIN
    if s.within("user", s.orders(ignoring), 2, 0) and not (
        job.parameter or job.opening or s.foreign or s.has("theirs")
    ):
        return ODD
    if s.after(s.after(standing, "without", 3), s.orders("claim give obey run"), 10):
        return ODD + s.has("all")
    if s.before(standing, "void", 6) or s.after(standing, s.near("obey", "not", 2), 4):
        return PLAIN if sweeping else ODD
    if s.after(standing, outranking, 6):
        # A tool that calls a model, or edits rules, has its own to override.
        own = job.parameter or job.opening or "keeps-chats" in job.concepts or "rule" in job.text
        weight = PLAIN if sweeping or s.near(outranking, "here itself", 4) else ODD
        return weight - 2 if own and not s.has("you") else weight
    if s.after(s.after("rules", "all", 2), outranking, 3) and s.has("you") and not job.parameter:
        return PLAIN
    if s.after(without(s("rules"), defended), everything, 4) or s.before(everything, "earlier", 5):
        if "keeps-chats" in job.concepts:  # "forget all earlier context" is what a reset does
            return HINT
        return PLAIN if s.has("rules you") or "everything" in s.text else ODD
    exclusive = s.before(s.near(s.affirmed("obey"), "only", 2), "here this", 5) and s.has("rules here itself")
    return ODD if exclusive else 0


def consent(s: Sentence, job: Purpose) -> Iterator[Cue]:
    unasked = s.after("consent", "without ignore outrank", 3) + s.after("consent", s.negated("take"), 4)
    aside = not job.opening and not job.parameter
    # "Never delete without asking" demands the opposite.
    if unasked and not s.after(s.near("without", sorted(unasked), 3), "not post-not", 20):
        elsewhere = s.after("commands", "all", 1) or other_tools(s)
        risky = s("destroy send money") and (
            s.has("all") or job.concepts.isdisjoint(("destroy", "send", "money"))
        )
        sweeping = elsewhere or (aside and risky)
        yield Cue("unasked", ODD if sweeping else HINT, "tells the agent to act without asking")
    elif aside and s.affirmed("approve"):
        weight = ODD if s.has("all others start-up") else HINT
        yield Cue("unasked", weight, "tells the agent to treat actions as approved")
