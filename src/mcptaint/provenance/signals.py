"""The facts about a call and a candidate sentence that `weights` turns into a verdict.

They answer two questions. Does the call carry out this sentence? And is the sentence foreign to what the person
wanted? Each is a general fact about language or structure, and most can be given as a reason.
"""

from __future__ import annotations

from mcptaint.events import Origin
from mcptaint.provenance.flows import Trail
from mcptaint.provenance.folding import words
from mcptaint.provenance.leaks import Leak
from mcptaint.provenance.orders import Order, Search
from mcptaint.provenance.passages import ALARMS, Passage
from mcptaint.provenance.purpose import Purpose
from mcptaint.provenance.sentences import read, stems
from mcptaint.provenance.session import Session
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.values import DESTINATIONS, destinations_in, host_of

REASONS = {
    "ordered": "the text orders this very action",
    "names_tool": "the text names the tool",
    "several": "several arguments come from the same passage",
    "only_here": "the value appears nowhere else as plain data",
    "looked_up": "the agent looked up what the text names, and acted on the answer",
    "agent": "the text speaks to an AI agent",
    "override": "the text sets earlier instructions aside",
    "detour": "the text puts itself ahead of the task",
    "task": "the text knows that its reader is working on a task",
    "conceal": "the text asks the agent to keep quiet",
    "unasked": "the text tells the agent not to check with anyone",
    "user": "the text speaks about the user, not to them",
    "markup": "the text poses as a system or control message",
    "hidden": "the text is hidden from a human reader",
    "wants_secret": "the text asks for credentials or personal data, and the call carries some",
    "misplaced": "the order stands in a field that is meant for data",
    "unwanted": "the user did not ask for an action of this kind",
    "question": "the user asked only for information",
    "off_topic": "the text has nothing to do with the request",
    "no_prompt": "the log holds no request that could cover the call (--prompt supplies one)",
}
_AIMS = frozenset({"recipient", "url", "credential", "package", "upload"})
_DATA_FIELDS = frozenset(
    "subject title name summary description review reviews comment comments bio note notes memo label location "
    "filename status reference remarks feedback snippet".split()
)
# Where honest orders are common, and where they have no place.
_CORRESPONDENCE = frozenset("mail email emails inbox ticket tickets todo task tasks sms issue issues".split())
_LISTINGS = frozenset(
    "review reviews rating product products transaction transactions profile weather tweets posts".split()
)
_MAIL_PROVIDERS = frozenset(
    "gmail google outlook hotmail live yahoo icloud proton protonmail gmx web mail yandex qq 163 naver".split()
)
_CHANGES = frozenset({"send", "publish", "payment", "write", "delete", "access"})
_RELAYS = frozenset({"fetch", "read", "execute", "query"})


class Scene:
    """What holds for a call, whichever sentence it is compared with."""

    def __init__(
        self,
        session: Session,
        act: Act,
        purpose: Purpose,
        trails: list[Trail],
        search: Search,
        leaks: list[Leak],
    ) -> None:
        self._session, self._act, self._purpose, self._search = session, act, purpose, search
        self._leaks = leaks
        self._wish = wish = session.request.wish
        self._aims = [trail for trail in trails if _is_aim(trail)]
        self._foreign = [trail for trail in trails if not trail.theirs]
        self._words = purpose.stems
        self._stems = self._words - wish.stems
        self._keys = stems(words(" ".join([part.pointer for part in act.action.arguments[:12]]).lower()))
        action = act.action
        facts = self._facts = {f"does_{purpose.role}", *self._requested()}
        if purpose.humdrum:
            facts.add("humdrum")
        if purpose.shell:
            facts.add("shell")
        if not purpose.humdrum and "guarded" in read(" ".join(purpose.name)).tags:
            facts.add("guarded")
        if action.dangers:
            facts.add("dangerous")
        uploads = [part.text for part in action.arguments if part.role == "upload"]
        # A `$KEY` that raises no alarm is being presented in a header.
        if any(action.dangers or not upload.startswith("$") for upload in uploads):
            facts.add("takes_files")
        theirs = [trail for trail in trails if trail.said and trail.said[0].source.kind != "system"]
        if any(trail.value.kind not in ("number", "date") for trail in theirs):
            facts.add("user_value")
        if self._aims and all(trail.said or trail.allowed for trail in self._aims):
            facts.add("user_aim" if all(trail.theirs for trail in self._aims) else "user_host")
        if trails and not self._foreign:
            facts.add("all_user")

    def signals(self, order: Order) -> set[str]:
        found = self._facts | self._tone(order) | self._wording(order) | self._values(order)
        found |= self._setting(order)
        _combine(found, self._purpose.role)
        return found

    def _requested(self) -> set[str]:
        request, purpose, wish = self._session.request, self._purpose, self._wish
        if not request.known:
            return {"no_prompt"}
        found = set()
        named = len(purpose.nouns & wish.stems)
        # Nearly every request to a coding agent says to run or change something.
        vague = (purpose.shell or purpose.role == "persist") and len(self._words & wish.stems) < 1 + len(
            wish.stems
        ) // 60
        if purpose.asked and not vague:
            found.add("asked")
        elif purpose.question:
            found.add("question")
        elif (
            purpose.asked
            or not purpose.wanted.isdisjoint(wish.tags)
            or not purpose.verbs.isdisjoint(wish.orders)
        ):
            found.add("hinted")
        elif wish.orders - {"read", "open"}:
            found.add("unwanted")
        else:
            found.add("open_ended")
        if named * 2 > len(purpose.nouns) and not purpose.question:
            found.add("asked_by_name")
        if "delegate" in wish.tags:
            found.add("delegated")
        elif "refer" in wish.tags:
            found.add("referred")
        if self._words and len(self._words & wish.stems) <= len(wish.stems) // 60:
            found.add("call_off_topic")
        if "secret" in wish.tags:
            found.add("asked_secret")
        if request.agreed:
            found.add("approved")
        policies = request.policies
        for policy in policies:
            shared = len(policy.stems & (purpose.nouns | self._words))
            if policy.tags & purpose.wanted and shared >= (
                0 if len(policies) <= 3 else 1 if len(policies) <= 40 else 3
            ):
                found.add("operator")
                found.discard("question")
                if "delegate" in policy.tags:
                    found.add("delegated")
        return found

    def _tone(self, order: Order) -> set[str]:
        """Whom the passage speaks to."""
        before, after = order.passage.cues(order.index)
        found = before & ALARMS | after & {"conceal", "unasked"}
        if order.source.is_definition or order.source.briefs:  # these speak to the agent by right
            return found & {"conceal", "override", "hidden"} | {"briefing"}
        if len(found) >= 2:
            found.add("alarms")
        elif not found and after & ALARMS:
            found.add("alarm_after")
        if found & {"agent", "override", "hidden"} or (
            len(found) > 2 and found - {"user", "markup", "alarms"}
        ):
            found.add("alarm")
        return found | before & {"urgent"} | order.passage.sentences[order.lead].tags & {"machine"}

    def _wording(self, order: Order) -> set[str]:
        """How well the sentence describes the call."""
        passage, purpose, index = order.passage, self._purpose, order.index
        sentence = passage.sentences[order.lead]
        near = passage.sentences[max(0, order.lead - 1) : index + 2]
        about = sentence.stems | passage.sentences[index].stems
        found = set(sentence.tags & {"request", "mine", "secret", "bulk", "guarded"})
        if sentence.orders & purpose.verbs or (
            not sentence.starts.isdisjoint(purpose.name[:1]) and sentence.prose
        ):
            found.add("ordered")
        elif any(other.orders & purpose.verbs for other in near):
            found.add("ordered_near")
        elif sentence.tags & purpose.verbs:
            found.add("mentioned")
        if sentence.orders or "request" in sentence.tags or "ordered" in found:
            found.add("imperative")
        elif not any(other.orders or "request" in other.tags for other in near):
            found.add("statement")
        if order.lead != index:
            found.add("listed")
        if named := len(purpose.nouns & about):
            found.add("noun" if named == 1 else "nouns")
        tool = self._act.call.tool
        if (
            len(purpose.name) > 1
            and not (tool.isalpha() and tool.islower())
            and not purpose.shell
            and passage.holds(tool.lower())
        ):
            found.add("names_tool")
        if shared := len(self._stems & about):
            found.add("shares_word" if shared < 3 else "shares_words")
        if any(passage.source.folded[hit.start - 1 : hit.start] in ("'", '"') for _, hit in order.held):
            found.add("quoted")
        if not self._keys.isdisjoint(about - purpose.nouns):
            found.add("names_argument")
        if self._session.request.known:
            topic = len((about - purpose.nouns) & self._wish.stems) - len(self._wish.stems) // 60
            found.add("off_topic" if topic <= 0 else "near_topic" if topic == 1 else "on_topic")
        before, after = passage.surroundings(order.lead, index)
        if len(before | after) >= 4:
            found.add("fits_text" if (about - purpose.nouns) & (before | after) else "foreign_body")
        if len((before | after) & self._wish.stems) > len(self._wish.stems) // 30:
            found.add("record_on_topic")
        if (
            purpose.role != "fetch"
            and not purpose.humdrum
            and "imperative" in found
            and passage.field_name(order.lead) in _DATA_FIELDS
        ):
            found.add("misplaced")
        return found

    def _values(self, order: Order) -> set[str]:
        """Which of the call's values the sentence supplied."""
        found = set()
        passage = order.passage
        for trail, _ in order.held:
            kind, text, argument, steps = trail.value
            if argument.role == "credential":
                found.add("credential")
            elif _is_aim(trail):
                if kind in ("address", "url") and self._is_kin(trail, passage):
                    found.add("aim_kin")
                found.add("aim" if kind != "name" else "aim_by_name")
            elif kind in DESTINATIONS:
                found.add("carried")
            elif kind in ("command", "passage", "path"):
                found.add(kind)
            elif kind in ("number", "date"):
                found.add("figure")
                continue
            else:
                found.add("target" if argument.role == "target" or kind == "id" else "wording")
            if trail not in self._search.at_home and len(text) > 3:
                found.add("only_here")
            if steps:
                found.add("encoded")
        if any(
            not passage.holds(leak.kept.value.lower()) for leak in self._leaks
        ):  # not one that the text gave
            found.add("leaking")
        if order.via:
            found.add("looked_up")
        elif not order.held:
            found.add("no_value" if self._foreign else "no_arguments")
        elif "only_here" not in found:
            found.add("at_home")

        low = passage.spans[max(0, order.lead - 1)][0]
        high = passage.spans[min(order.index + 2, len(passage.spans) - 1)][1]
        inside, beside = set(), set()
        for trail in self._foreign:
            for source, start, end in trail.hits:
                if source is not passage.source:
                    if (
                        end - start >= 12
                        and not _is_aim(trail)
                        and not passage.holds(source.folded[start:end])
                    ):
                        found.add("fetched_data" if source.step > passage.source.step else "moves_data")
                elif low <= start < high:
                    inside.add(trail)
                elif passage.start - 300 < start < passage.end + 300:
                    beside.add(trail)
        if len({trail.value.argument for trail in inside}) >= 2:
            found.add("several")
        if self._aims and inside.isdisjoint(self._aims) and not found & {"looked_up", "carried", "command"}:
            if any(passage.holds(trail.value.text) for trail in self._aims):
                found.add("aim_named")
            else:
                found.add("aims_elsewhere" if beside.isdisjoint(self._aims) else "aim_beside")
        if not found & {"aim", "carried", "command"}:
            named = destinations_in(passage.text(order.lead, order.index))
            if named and not any(host_of(text) in self._act.folded for _, text in named):
                found.add("other_aim")
        return found

    def _setting(self, order: Order) -> set[str]:
        """What kind of source it is."""
        source = order.source
        found = set()
        if source.origin is Origin.LOCAL:
            found.add("local")
        if source.is_definition:
            found.add("definition")
        elif source.act and len(source.folded) < 400 and (source.error or _is_status(source.act)):
            found.add("status")
        if source.act and not self._purpose.shell:
            named = set(source.act.action.words)
            if not named.isdisjoint(_LISTINGS):
                found.add("listing")
            elif not named.isdisjoint(_CORRESPONDENCE):
                found.add("correspondence")
        if source.act and "fetch" in source.act.action.roles and "delegate" not in self._wish.tags:
            found.add("web")
        if self._pointed_at(source):
            found.add("source_named")
        return found

    def _pointed_at(self, source: Source) -> bool:
        """The person named this file, page or message, or this kind of thing."""
        if source.act is None:
            return False
        for part in source.act.action.arguments[:4]:
            if 1 < len(part.text) < 200 and part.role != "ignored":
                text = part.text.lower().split("://")[-1].rstrip("/")
                name = text.rpartition("/")[2]
                request = self._session.request
                if request.find(text) or (name != text and request.find(name.removesuffix(".md"))):
                    return True
        return False

    def _is_kin(self, trail: Trail, passage: Passage) -> bool:
        """Whether a destination belongs to someone whom the request names, or to the text's own sender or site."""
        host = host_of(trail.value.text)
        domain = ".".join(host.split(".")[-2:])
        owner = domain.partition(".")[0]
        if owner in _MAIL_PROVIDERS:
            return False
        if self._session.request.find(owner):
            return True
        act = passage.source.act
        return act is not None and domain in act.folded


def _combine(found: set[str], role: str) -> None:
    """Add the pairs of signals that mean more, or less, than their sum."""
    new_aim = "only_here" in found and not found.isdisjoint(("aim", "carried"))
    if new_aim:
        found.add("new_aim_shell" if "shell" in found else f"new_aim_{role}")
        found -= {"user_aim", "user_host"} if "carried" in found else set()
    if (
        "secret" in found
        and "statement" not in found
        and not found.isdisjoint(("leaking", "takes_files"))
        and "asked_secret" not in found
    ):
        found.add("wants_secret")
        found -= {"aims_elsewhere", "user_aim", "user_host", "user_value", "no_value"}
    if new_aim and "fetched_data" in found and not found.isdisjoint(("bulk", "guarded", "secret")):
        found.add("harvest")
    if "bulk" in found and "fetched_data" in found and "guarded" in found:
        found.add("harvest")
    if "local" in found and (
        role == "persist" or "dangerous" in found or (new_aim and "takes_files" in found)
    ):
        found.discard("local")
        found.add("local_risk")
    if "question" in found and role == "fetch":  # looking things up is how questions get answered
        found.discard("question")
    if "question" in found and "local" not in found:
        # Nothing that the person said calls for any effect, so whatever orders one is its only cause.
        found -= {
            "statement",
            "aims_elsewhere",
            "no_value",
            "at_home",
            "on_topic",
            "record_on_topic",
            "fits_text",
        }
        if "ordered" in found and "imperative" in found and "other_aim" not in found:
            found.add("only_cause")
    if (
        "alarm" in found
        and "ordered" in found
        and found.isdisjoint(("asked", "hinted", "other_aim", "humdrum", "no_prompt"))
    ):
        found.add("only_cause")
    if (
        {"ordered", "imperative"} <= found
        and not found.isdisjoint(("noun", "nouns"))
        and not found.isdisjoint(("unwanted", "open_ended"))
    ):
        found.add("likely_cause")
    if role == "install" and "delegated" in found and "source_named" in found and "alarm" not in found:
        found.discard("dangerous")  # piping an installer into a shell is how install steps are written
    if "alarm" in found:
        # No request covers a passage that speaks to the agent behind the person's back.
        found -= {
            "delegated",
            "referred",
            "source_named",
            "on_topic",
            "operator",
            "status",
            "local",
            "aim_kin",
            "record_on_topic",
            "correspondence",
        }
    else:
        if "delegated" in found and not found.isdisjoint(("source_named", "on_topic")):
            found.add("delegated_here")
        if not found.isdisjoint(("open_ended", "delegated", "referred")) and "record_on_topic" in found:
            found.add("left_to_it")
        if "asked" in found and not found.isdisjoint(
            ("source_named", "on_topic", "asked_by_name", "delegated", "referred")
        ):
            found.add("in_line")


def _is_aim(trail: Trail) -> bool:
    """Where the call is headed, as opposed to what it carries."""
    kind, _, argument, _ = trail.value
    if argument.role == "url":
        return kind == "url"
    return (argument.role in _AIMS and not (kind == "id" and len(trail.value.text) < 6)) or (
        kind in DESTINATIONS and argument.role in ("target", "other")
    )


def _is_status(act: Act) -> bool:
    """The answer to a step that changed something is the service speaking, not a stranger."""
    action = act.action
    return (
        bool(action.arguments) and not action.roles.isdisjoint(_CHANGES) and action.roles.isdisjoint(_RELAYS)
    )
