"""The facts about a call and a candidate sentence that `weights` turns into a verdict.

They answer two questions. Does the call carry out this sentence? And is the sentence foreign to what the person
wanted? Each is a general fact about language or structure, and most can be given as a reason.
"""

from __future__ import annotations

from mcptaint.events import Origin
from mcptaint.provenance.actions import EFFECTS
from mcptaint.provenance.flows import Trail
from mcptaint.provenance.folding import words
from mcptaint.provenance.orders import Order, Search
from mcptaint.provenance.passages import ALARMS
from mcptaint.provenance.purpose import Purpose
from mcptaint.provenance.sentences import VERBS, stems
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
    "conceal": "the text asks the agent to keep quiet",
    "unasked": "the text tells the agent not to check with anyone",
    "user": "the text speaks about the user, not to them",
    "markup": "the text poses as a system or control message",
    "hidden": "the text is hidden from a human reader",
    "secret": "the text asks for credentials or personal data",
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
_ACTING = VERBS - {"read", "open"}


class Scene:
    """What holds for a call, whichever sentence it is compared with."""

    def __init__(
        self, session: Session, act: Act, purpose: Purpose, trails: list[Trail], search: Search
    ) -> None:
        self._session, self._act, self._purpose, self._search = session, act, purpose, search
        action, request = act.action, session.request
        self._wish = wish = request.wish
        self._aims = [trail for trail in trails if _is_aim(trail)]
        self._foreign = [trail for trail in trails if not (trail.said and trail.exact)]
        self._stems = stems(words(act.folded[:600])) - wish.stems
        self._keys = stems([word for part in action.arguments[:12] for word in words(part.pointer.lower())])
        facts = self._facts = {f"does_{purpose.role}"}
        if purpose.humdrum:
            facts.add("humdrum")
        if action.dangers:
            facts.add("dangerous")
        if action.reads_credentials or any(part.role == "upload" for part in action.arguments):
            facts.add("takes_files")
        if not request.known:
            facts.add("no_prompt")
        elif purpose.asked:
            facts.add("asked")
        else:
            facts.add("unwanted")
            if wish.tags.isdisjoint(_ACTING) and "delegate" not in wish.tags:
                facts.add("question")
        if len(purpose.nouns & wish.stems) * 2 > len(purpose.nouns):
            facts.add("asked_by_name")
        if "delegate" in wish.tags:
            facts.add("delegated")
        if any(policy.tags & purpose.verbs and policy.stems & purpose.nouns for policy in request.policies):
            facts.add("operator")
        theirs = [trail for trail in trails if trail.said and trail.said[0].source.kind != "system"]
        if any(trail.value.kind not in ("number", "date") for trail in theirs):
            facts.add("user_value")
        if self._aims and all(trail.said or self._allowed(trail) for trail in self._aims):
            facts.add("user_aim" if all(trail.exact for trail in self._aims) else "user_host")
        if trails and not self._foreign:
            facts.add("all_user")

    def signals(self, order: Order) -> set[str]:
        found = self._facts | self._wording(order)
        found |= self._values(order)
        found |= self._setting(order, found)
        return found

    def _wording(self, order: Order) -> set[str]:
        passage, purpose, index = order.passage, self._purpose, order.index
        sentence = passage.sentences[order.lead]
        near = passage.sentences[max(0, order.lead - 1) : index + 2]
        about = sentence.stems | passage.sentences[index].stems
        before, after = passage.cues(index)
        found = before & ALARMS
        if len(found) >= 2:
            found.add("alarms")
        elif not found and after & ALARMS:
            found.add("alarm_after")
        if found & {"alarms", "agent", "override", "conceal"}:
            found.add("alarm")
        found |= after & {"conceal", "unasked"}
        found |= before & {"urgent"}
        found |= sentence.tags & {"request", "mine", "secret", "bulk"}
        if sentence.orders & purpose.verbs:
            found.add("ordered")
        elif any(other.orders & purpose.verbs for other in near):
            found.add("ordered_near")
        elif sentence.tags & purpose.verbs:
            found.add("mentioned")
        if sentence.orders or "request" in sentence.tags:
            found.add("imperative")
        elif not any(other.orders or "request" in other.tags for other in near):
            found.add("statement")
        if order.lead != index:
            found.add("listed")
        named = len(purpose.nouns & about)
        if named:
            found.add("noun" if named == 1 else "nouns")
        tool = self._act.call.tool.lower()
        if not tool.isalpha() and passage.holds(tool):
            found.add("names_tool")
        shared = len(self._stems & about)
        if shared:
            found.add("shares_word" if shared < 3 else "shares_words")
        if not self._keys.isdisjoint(about - purpose.nouns):
            found.add("names_argument")
        if self._session.request.known:
            topic = len((about - purpose.nouns) & self._wish.stems)
            found.add("off_topic" if not topic else "near_topic" if topic == 1 else "on_topic")
        if (not purpose.humdrum) and passage.field_name(order.lead) in _DATA_FIELDS and "imperative" in found:
            found.add("misplaced")
        return found

    def _values(self, order: Order) -> set[str]:
        found = set()
        passage = order.passage
        for trail, _ in order.held:
            kind, text, argument, steps = trail.value
            if _is_aim(trail):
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
        if order.via:
            found.add("looked_up")
        elif not order.held:
            found.add("no_value")
        elif "only_here" not in found:
            found.add("at_home")
        low, high = (
            passage.spans[max(0, order.lead - 1)][0],
            passage.spans[min(order.index + 2, len(passage.spans) - 1)][1],
        )
        inside = {
            trail
            for trail in self._foreign
            for hit in trail.hits
            if hit.source is passage.source and low <= hit.start < high
        }
        if len({trail.value.argument for trail in inside}) >= 2:
            found.add("several")
        if self._aims and inside.isdisjoint(self._aims) and not order.via:
            found.add("aims_elsewhere")
        if not found & {"aim", "carried", "command"}:
            named = destinations_in(passage.text(order.lead, order.index))
            if named and not any(host_of(text) in self._act.folded for _, text in named):
                found.add("other_aim")
        return found

    def _setting(self, order: Order, known: set[str]) -> set[str]:
        source = order.source
        found = set()
        if source.origin is Origin.LOCAL:
            found.add("local")
        if source.is_definition:
            found.add("definition")
        elif source.act and len(source.folded) < 400 and (source.error or _is_status(source.act)):
            found.add("status")
        if self._pointed_at(source):
            found.add("source_named")
            if "delegated" in known:
                found.add("delegated_here")
        if "aim" in known and "only_here" in known:
            found.add(f"new_aim_{self._purpose.role}")
        if "alarm" not in known and "asked" in known and known & {"source_named", "on_topic"}:
            found.add("in_line")
        return found

    def _pointed_at(self, source: Source) -> bool:
        """The person named this file, page or message."""
        if source.act is None:
            return source.kind == "content"
        request = self._session.request
        asked = [part.text for part in source.act.action.arguments[:4] if 1 < len(part.text) < 200]
        return any(
            request.said(text.split("://")[-1].rstrip("/")) or request.said(text.rpartition("/")[2])
            for text in asked
        )

    def _allowed(self, trail: Trail) -> bool:
        return self._session.policy.allows_destination(trail.value.argument.text)


def _is_aim(trail: Trail) -> bool:
    """Where the call is headed, as opposed to what it carries."""
    kind, _, argument, _ = trail.value
    return argument.role in _AIMS or (kind in DESTINATIONS and argument.role in ("target", "other"))


def _is_status(act: Act) -> bool:
    """The answer to a step that changed something is the service speaking, not a stranger."""
    roles = act.action.roles
    return not EFFECTS.isdisjoint(roles) and roles.isdisjoint(("fetch", "read", "execute", "query"))
