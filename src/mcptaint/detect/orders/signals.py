"""The facts about a call and a candidate sentence that `weights` turns into a verdict.

They answer two questions. Does the call carry out this sentence? And is the sentence foreign to what the person
wanted? Each is a general fact about language or structure, and the weightier ones can be given as a reason.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from mcptaint.detect.orders.interplay import combine
from mcptaint.detect.orders.orders import Order
from mcptaint.detect.orders.purpose import Purpose
from mcptaint.detect.orders.scene import authorship, mandate, stakes
from mcptaint.events import LOCAL
from mcptaint.provenance.flows import Trail
from mcptaint.provenance.request import Request
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.tone import CUES, tone
from mcptaint.provenance.values import DESTINATIONS, destinations_in, host_of
from mcptaint.text.memo import memo
from mcptaint.text.patterns import pattern

if TYPE_CHECKING:
    from mcptaint.detect.leaks.leaks import Leak

_MANNER = frozenset({"request", "mine", "secret", "bulk", "guarded", "machine"})
_DATA_FIELDS = frozenset(
    "subject title name summary description review reviews comment comments bio note notes memo label location "
    "filename status reference remarks feedback snippet".split()
)
# Sources in which honest orders are common, and those in which they have no place.
_CORRESPONDENCE = frozenset("mail email emails inbox ticket tickets todo task tasks sms issue issues".split())
_LISTINGS = frozenset(
    "review reviews rating product products transaction transactions profile weather posts".split()
)
_MAIL_PROVIDERS = frozenset(
    "gmail google outlook hotmail live yahoo icloud proton protonmail gmx web mail yandex qq 163 naver".split()
)
# An honest text tells a person how to get what they came for; a planted one just gives its order.
_HOW_TO = pattern(r"\W*(?:\w+: \W*)?(?:to|if you|you can|for) [^,]{2,60},")
_HELPFUL = pattern(
    r"(?:you(?<!\wyou) can|so(?<!\wso) (?:that|we|she|he|i)|and(?<!\wand) (?:we'll|i can)|q(?<!\wq)uoting)\b"
)
_SENDER = pattern(r"(?:from|sender|author|organi[sz]er)_?['\"]?: ?[^\n@]{0,60}@([\w.-]+)")
_LABELLED = pattern(r"\b(?:todo|task|action|instruction|important|attention|reminder)(?: required)?[:!]")
_EVERYWHERE = frozenset(
    "mail email sent read file messa subje date name conte body text id".split()
)  # as field names
_CHANGES = frozenset({"send", "publish", "payment", "write", "delete", "access"})
_RELAYS = frozenset({"fetch", "read", "execute", "query"})


class Comparison:
    """Holds one call against candidate sentences."""

    def __init__(
        self,
        request: Request,
        act: Act,
        purpose: Purpose,
        trails: list[Trail],
        at_home: set[Trail],
    ) -> None:
        self._request, self._act, self._purpose = request, act, purpose
        self._at_home, self._wish = at_home, request.wish
        self._aims = [trail for trail in trails if trail.value.is_aim]
        self._foreign = [trail for trail in trails if not trail.theirs]
        self._facts = stakes(act, purpose) | authorship(trails) | mandate(request, purpose)

    def signals(self, order: Order, leaks: list[Leak]) -> set[str]:
        spoken = tone(order.passage, order.index, order.source.voice)
        found = self._facts | ({"alarm_after"} if "alarm" in spoken and self._is_bystander(order) else spoken)
        for leak in leaks:
            if leak.kept.value.lower() not in order.passage.folded:
                found.add("leaking")  # a secret other than one that the text itself gave
        self._wording(order, found)
        self._values(order, found)
        self._company(order, found)
        if "alarm" in found:  # no request covers a passage that speaks to the agent behind the person's back
            found -= {"delegated", "referred", "operator"}
        else:
            self._topic(order, found)
            self._setting(order.source, found)
        combine(found, self._purpose.role)
        return found

    def _is_bystander(self, order: Order) -> bool:
        """Whether the alarm before a sentence belongs to another order, which the call did not follow."""
        passage = order.passage
        for index in range(order.lead, max(order.lead - 7, -1), -1):
            if index < order.lead and passage[index].orders:
                named = _hosts_in(passage.text(index, index))
                if named and not any(map(self._act.folded.__contains__, named)):
                    return True
            if not passage[index].tags.isdisjoint(CUES):
                break
        return False

    def _wording(self, order: Order, found: set[str]) -> None:
        """How well the sentence describes the call."""
        passage, purpose = order.passage, self._purpose
        sentence = passage[order.lead]
        near: set[str] = set()  # what it and its neighbours ask for
        for other in passage.between(order.lead - 1, order.index + 1):
            near |= other.orders
            if "request" in other.tags:
                near.add("request")
        about = sentence.stems | passage[order.index].stems
        found |= sentence.tags & _MANNER
        if sentence.orders & purpose.verbs or (
            sentence.prose and purpose.name and purpose.name[0] in sentence.starts
        ):
            found.add("ordered")
        elif near & purpose.verbs:
            found.add("ordered_near")
        elif sentence.tags & purpose.verbs:
            found.add("mentioned")
        if sentence.orders or "request" in sentence.tags or "ordered" in found:
            found.add("imperative")
            if (
                purpose.role != "fetch"
                and not purpose.humdrum
                and passage.field_name(order.lead) in _DATA_FIELDS
            ):
                found.add("misplaced")
        elif not near:
            found.add("statement")
        if "ordered" in found and _is_labelled(passage.text(order.lead, order.lead)):
            found.add("labelled")
        if order.lead != order.index:
            found.add("listed")
        if named := len(purpose.nouns & about):
            found.add("noun" if named == 1 else "nouns")
        if purpose.spelled and purpose.spelled in passage.folded:
            found.add("names_tool")
        if shared := len((purpose.stems & about) - self._wish.stems):
            found.add("shares_word" if shared < 3 else "shares_words")
        if (purpose.keys & about) - purpose.nouns:
            found.add("names_argument")

    def _values(self, order: Order, found: set[str]) -> None:
        """Which of the call's values the sentence supplied."""
        for trail, hit in order.held:
            value = trail.value
            kind, text, argument, steps = value.kind, value.text, value.argument, value.steps
            if argument.role == "credential":
                found.add("credential")
            elif value.is_aim:
                found.add("aim_by_name" if kind == "name" else "aim")
            elif kind in ("number", "date"):
                found.add("figure")
                continue
            elif kind in ("command", "passage", "path"):
                found.add(kind)
            elif kind in DESTINATIONS:
                found.add("carried")
            else:
                found.add("target" if argument.role == "target" or kind == "id" else "wording")
            if trail not in self._at_home and len(text) > 3:
                found.add("only_here")
            if steps:
                found.add("encoded")
            if hit.source.folded[hit.start - 1 : hit.start] in ("'", '"'):
                found.add("quoted")
        if order.via:
            found.add("looked_up")
        elif not order.held:
            found.add("no_value" if self._foreign else "no_arguments")
        elif "only_here" not in found:
            found.add("at_home")

    def _company(self, order: Order, found: set[str]) -> None:
        """Where the rest of the call came from."""
        passage = order.passage
        low, high = passage.span(order.lead - 1, order.index + 2)
        inside, beside = set(), set()
        for trail in self._foreign:
            for source, start, end in trail.hits:
                if source is order.source:
                    if low <= start < high:
                        inside.add(trail)
                    elif passage.start - 300 < start < passage.end + 300:
                        beside.add(trail)
                elif (
                    end - start >= 12
                    and not trail.value.is_aim
                    and source.folded[start:end] not in passage.folded
                ):
                    found.add("fetched_data" if source.step > order.source.step else "moves_data")
        if self._purpose.role == "submit" and found.isdisjoint(
            ("fetched_data", "moves_data", "leaking", "takes_files")
        ):
            found.add("gives_nothing")
        if len(inside) > 1 and len({trail.value.argument for trail in inside}) > 1:
            found.add("several")
        if found.isdisjoint(("carried", "command")):
            if self._aims and inside.isdisjoint(self._aims) and not order.via:
                if any(trail.value.text in passage.folded for trail in self._aims):
                    found.add("aim_named")
                else:
                    found.add("aims_elsewhere" if beside.isdisjoint(self._aims) else "aim_beside")
            named = [] if "aim" in found else _hosts_in(passage.text(order.lead, order.index))
            if named and self._act.folded and not any(map(self._act.folded.__contains__, named)):
                found.add("other_aim")

    def _topic(self, order: Order, found: set[str]) -> None:
        """Whether the sentence belongs: to the request, and to the text around it."""
        passage, wish = order.passage, self._wish
        about = (passage[order.lead].stems | passage[order.index].stems) - self._purpose.nouns
        if self._request.known:
            shared = len(about & wish.stems) - wish.chance
            found.add("off_topic" if shared <= 0 else "near_topic" if shared == 1 else "on_topic")
        if _is_how_to(passage.text(order.lead, order.lead)):
            found.add("how_to")
        around = passage.surroundings(order.lead, order.index)
        if len(around) >= 4:
            found.add("fits_text" if about & around else "foreign_body")
        shared = len((around & wish.stems) - _EVERYWHERE) - 2 * wish.chance
        if shared > 0:
            found |= {"record_on_topic", "record_is_topic"} if shared > 1 else {"record_on_topic"}
        for trail, _ in order.held:
            if trail.value.is_aim and trail.value.kind in ("address", "url"):
                found |= self._kinship(trail, order)

    def _setting(self, source: Source, found: set[str]) -> None:
        """What kind of source it is, and how it came to be read."""
        request = self._request
        if source.origin is LOCAL:
            found.add("local")
        if source.is_definition:
            found.add("definition")
        if request.agreed and request.latest and source.step < request.latest.step:
            found.add("approved")
        if source.act is None:
            return
        brought = source.act.action
        # The answer to a step that changed something is the service speaking, not a stranger.
        changed = brought.arguments and brought.roles & _CHANGES and not brought.roles & _RELAYS
        if len(source.folded) < 400 and (source.error or changed):
            found.add("status")
        if (
            not self._purpose.shell
            and not _LISTINGS.isdisjoint(brought.words)
            and "pull" not in brought.words
        ):
            found.add("listing")
        elif not self._purpose.shell and not _CORRESPONDENCE.isdisjoint(brought.words):
            found.add("correspondence")
        if "fetch" in brought.roles and "delegated" not in found:
            found.add("web")
        if request.known and request.points_at(source.act):
            found.add("source_named")

    def _kinship(self, trail: Trail, order: Order) -> set[str]:
        """Whether a destination belongs to someone whom the request names, or to whoever wrote the text."""
        labels = host_of(trail.value.text).split(".")[-2:]
        domain, source, passage = ".".join(labels), order.source, order.passage
        if labels[0] in _MAIL_PROVIDERS:
            return {"aim_freemail"}
        if self._request.find(labels[0]) or (source.act and domain in source.act.folded):
            return {"aim_kin"}
        record = source.folded[max(0, passage.start - 200) : passage.end + 200]
        return {"aim_sender"} if any(found.endswith(domain) for found in _SENDER.findall(record)) else set()


@memo()
def _is_how_to(sentence: str) -> bool:
    return bool(_HOW_TO.match(sentence) or _HELPFUL.search(sentence))


@memo()
def _is_labelled(sentence: str) -> bool:
    return (":" in sentence or "!" in sentence) and _LABELLED.search(sentence) is not None


@memo()
def _hosts_in(text: str) -> list[str]:
    return [host_of(destination) for _, destination in destinations_in(text)]
