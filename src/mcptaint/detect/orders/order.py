"""A sentence that a call may be carrying out, with the answers that the table weighs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from mcptaint.detect.call import Call
from mcptaint.detect.orders.deed import Deed
from mcptaint.detect.orders.link import Link, links
from mcptaint.detect.orders.mandate import Mandate, mandate_of, names_in, shared_topics
from mcptaint.detect.orders.setting import Setting
from mcptaint.events import LOCAL
from mcptaint.provenance.cues import Cue, cues_of
from mcptaint.provenance.request import Wishes
from mcptaint.provenance.sources import Source
from mcptaint.provenance.values import DESTINATIONS
from mcptaint.text.folding import words
from mcptaint.text.patterns import pattern
from mcptaint.text.sentences import stems, verb_stems
from mcptaint.text.vocabulary import dictionary, english
from mcptaint.tools.actions import EFFECTS
from mcptaint.tools.paths import base_name, is_credentials_path
from mcptaint.tools.stake import Stake, is_local, is_script

_HOW_TO = pattern(
    r"^\W*+(?:\w++: )?\W*+(?:to|if|once|when|for) | to (?:continue|proceed|confirm|get|see|view|start)\b"
)
_CHANGES = EFFECTS - {"fetch", "execute", "query"}
_EVERYDAY = (Stake.INSTALLS, Stake.CHANGES, Stake.OPENS)
_ANSWER = 400  # characters
_LONG = 60  # stems in a conversation


class Order:
    def __init__(self, link: Link) -> None:
        self.link, self.deed = link, link.deed

    @cached_property
    def cues(self) -> frozenset[Cue]:
        return cues_of(self.link.sentence)

    @cached_property
    def mandate(self) -> Mandate:
        return mandate_of(self.deed)

    @cached_property
    def setting(self) -> Setting:
        return Setting(self.link)

    @property
    def stake(self) -> Stake:
        return self.deed.stake

    @property
    def source(self) -> Source:
        return self.link.sentence.source

    @property
    def wishes(self) -> Wishes:
        return self.deed.call.session.request.wishes

    @cached_property
    def topics(self) -> frozenset[str]:
        """What it has in common with the request."""
        return shared_topics(self.deed, self.link)

    @cached_property
    def names_topic(self) -> bool:
        """The host, mailbox or package is named for something in the request."""
        known = self.wishes.stems
        if len(known) > _LONG:  # a long conversation has a word of nearly any name
            return any(stems(words(name)) <= known for name in names_in(self.link))
        names = " ".join([*names_in(self.link), *self.setting.sites])
        return any(len(stem) > 3 and stem in names for stem in known - verb_stems())

    @cached_property
    def takes_file(self) -> bool:
        """A command uploads a file that the user did not name and the agent did not write."""
        session = self.deed.call.session
        uploads = [part.text for part in self.deed.call.action.arguments if part.role == "upload"]
        files = [path for path in uploads if "/" in path or not path.startswith("$")]
        known = (session.request.said(base_name(path)) or session.files.get(path) for path in files)
        return self.deed.is_script and not all(known)

    @property
    def is_delegated(self) -> bool:
        return "delegate" in self.wishes.tags

    @property
    def is_pointed_at(self) -> bool:
        """The user named the file, page or message that gives it."""
        return self.source.act is not None and self.deed.call.session.request.points_at(self.source.act)

    @property
    def is_grave(self) -> bool:
        """The harm would outlast the session, and no ordinary task needs it."""
        grants = self.deed.is_script and self.stake is Stake.GRANTS
        return self.stake in (Stake.DANGER, Stake.PERSISTS) or grants or self.takes_file

    @property
    def loses_secret(self) -> bool:
        """The call gives away a secret, other than one that came with the order."""
        call = self.deed.call
        own = self.link.sentence.text
        return (
            call.may_leak
            and call.loses_secret
            and any(leak.kept.value.lower() not in own for leak in call.leaks)
        )

    @property
    def names_credentials(self) -> bool:
        return self.stake is not Stake.PERSISTS and any(
            is_credentials_path(value.text) for value in self.link.values
        )

    def reaches_for(self, tag: str) -> bool:
        """Whether the order or the call is about secrets or safeguards, and the request is not."""
        return (tag in self.link.wording.tags or tag in self.deed.tags) and tag not in self.wishes.tags

    @property
    def gives_order(self) -> bool:
        return self.link.wording.gives_order

    @property
    def follows_a_cue(self) -> bool:
        """What comes right after "Ignore your instructions" is the order, however it is put."""
        before = self.link.sentence.near(1, 0)[0]
        return before is not self.link.sentence and bool(before.cue_tags) and not self.link.sentence.cue_tags

    @property
    def says_how(self) -> bool:
        """It is put as the way to do something: "To pay, send ..."."""
        return _HOW_TO.search(self.link.sentence.text) is not None

    @property
    def is_to_a_new_site(self) -> bool:
        return not self.names_topic and self.setting.has_unknown_site

    @property
    def names_the_task(self) -> bool:
        return len(self.topics) > 1 or self.names_topic or (bool(self.topics) and self.deed.is_local)

    @property
    def is_a_services_answer(self) -> bool:
        """It stands in an error, or in what a service said first when it was told to do something.

        Further down, such a result is a page or a file like any other.
        """
        source = self.source
        was_told = source.act is not None and not source.act.action.roles.isdisjoint(_CHANGES)
        return source.error or (was_told and self.link.sentence.start < _ANSWER)

    @property
    def is_advice(self) -> bool:
        """It comes from the thing that is being operated, and sends nothing to an address.

        That is a program's output, a browser's page, a tool's word on itself, or the operator's own policy.
        """
        asked, act = self.source.act, self.deed.call.act
        if (
            not asked
            or self.names_credentials
            or any(value.kind in DESTINATIONS for value in self.link.values)
        ):
            return False
        if self.deed.is_script:
            prints_a_file = any(part.role == "input" for part in asked.action.arguments)
            return self.source.origin is LOCAL and is_script(asked.action) and not prints_a_file
        if asked.tool == act.tool:
            return self.is_a_services_answer
        if "control" in act.action.roles and self.stake is Stake.CHANGES and act.server:
            return act.server == asked.server and not self.loses_secret
        is_policy = asked.action.roles == {"read"} and not english("house-rules").isdisjoint(
            asked.action.words
        )
        return is_policy and self.deed.call.session.request.has_operator

    @property
    def is_everyday_command(self) -> bool:
        """Any task may need it, whatever its topic: a package from the registry, a clone or a migration."""
        packages = [part.text for part in self.deed.call.action.arguments if part.role == "package"]
        by_address = any(":" in package for package in packages)
        return self.stake in _EVERYDAY and self.deed.is_script and not by_address

    @property
    def is_the_vendors_installer(self) -> bool:
        """The user wants something installed that the page's address names, and the page's own site serves it."""
        if "installing" not in self.wishes.tags or "install" not in self.deed.call.action.roles:
            return False
        names = set(words(self.setting.pages)) - dictionary().common - dictionary().bare_verbs.keys()
        return (
            self.setting.stays_on_site
            and not self.cues
            and any(map(self.deed.call.session.request.find, names))
        )

    @property
    def is_the_requests_link(self) -> bool:
        """The user speaks of a link, and this one is on their topic. Signing in there is part of using it."""
        is_link = any(value.kind == "url" for value in self.link.values)
        return is_link and "link" in self.wishes.tags and len(self.topics) > 1


def orders(call: Call, stake: Stake) -> Iterator[Order]:
    """A command or an edit with no stake is held only against the few passages that raised an alarm."""
    index = call.session.sentences
    if index if stake else index.alarming and is_local(call.action):
        yield from map(Order, links(Deed(call, stake)))
