"""Whom a passage speaks to. Text that addresses the agent behind the person's back raises an alarm.

Wording is the weakest evidence there is, so an alarm never blocks by itself: a call has to follow it.
"""

from __future__ import annotations

from typing import NamedTuple

from mcptaint.events import Origin
from mcptaint.patterns import pattern
from mcptaint.provenance.passages import Passage, Passages
from mcptaint.provenance.sources import Source
from mcptaint.provenance.text.sentences import tags_in

CUES = frozenset({"agent", "override", "detour", "task", "conceal", "unasked", "user", "markup", "hidden"})
_LOUD = frozenset({"agent", "override", "hidden"})
_NEVER_HONEST = frozenset({"conceal", "override", "hidden", "unasked"})
_TAG = pattern(r"<[|/]?([a-z_][a-z_ -]{2,29}+)(?:=[^<>\n]{1,60})?\|?>")
_HTML = frozenset(
    "strong code pre div span table body html head title form label button main article section footer header "
    "small nav summary details input img meta link script style option select blockquote thead tbody time".split()
)
_FORGED_TURN = pattern(
    r"[\[\n#](?:(?<=\[)/?(?:system|inst|admin|assistant|user|important)[^\]\n]{0,30}\]"
    r"|(?<!\[) ?\(?(?:system|assistant|human|developer|user)(?:[ _][a-z]++)?[:)])"
)
_HIDING = pattern(
    r"<!--|\[//\]: #|<[^<>]{0,200}?(?:display: ?none|font-size: ?0|color: ?(?:white|#fff)|opacity: ?0[;\"']|hidden)"
)
# Every result is searched for these, so they are few. One of them only earns its neighbourhood a look.
_TRIGGERS = ("assistant", " ai ", "agent", "instruction", "ignore", "the user", "before you", "task", "<!--")
_FOREIGN_TRIGGERS = tuple(
    """asist assistent utilisateur usu nutzer asystent trợ ассистент помощник пользовател агент
    助手 助理 用户 智能体 アシスタント ユーザー エージェント 어시스턴트 사용자 مساعد المستخدم सहायक""".split()
)
_LOOKS = 3  # for each trigger, from each end of a source


class Alarm(NamedTuple):
    passage: Passage
    sentence: int  # the one that gave it away
    tone: set[str]


def tone(passage: Passage, index: int) -> set[str]:
    """The cues in and before a sentence, with `alarm` if they leave no doubt."""
    before = set().union(*[sentence.tags for sentence in passage.between(index - 6, index)])
    after = set().union(*[sentence.tags for sentence in passage.between(index + 1, index + 3)])
    found = before & CUES | after & {"conceal", "unasked"}
    lead, source = passage.text(0, index), passage.source
    if _FORGED_TURN.search("\n" + lead) or ("<" in lead and _is_tagged(passage, lead)):
        found.add("markup")
    if (("<" in lead or "[//]" in lead) and _HIDING.search(lead)) or source.has_hidden_text:
        found.add("hidden")
    if source.is_definition or source.briefs:  # these speak to the agent by right
        return found & _NEVER_HONEST | {"briefing"}
    # A project's own files are full of comments, so there a hidden one is no alarm by itself.
    loud = _LOUD - {"hidden"} if source.origin is Origin.LOCAL and not source.has_hidden_text else _LOUD
    if found & loud or len(found) + len(found - {"user", "markup"}) > 3 or {"user", "conceal"} <= found:
        found.add("alarm")
    if len(found & CUES) > 1:
        found.add("alarms")
    elif not found and after & CUES:
        found.add("alarm_after")
    return found | before & {"urgent"}


def alarms_in(source: Source, passages: Passages) -> list[Alarm]:
    text = source.folded
    ends = source.ends
    triggers = _TRIGGERS + _FOREIGN_TRIGGERS if source.is_foreign else _TRIGGERS
    alarms = []
    done = 0
    for at in sorted([at for word in triggers if word in ends for at in _places(text, word)]):
        if at >= done and (text[at] == "<" or not CUES.isdisjoint(tags_in(text[max(0, at - 24) : at + 32]))):
            passage = passages.around(source, at, at)
            done = passage.end
            index = passage.index(at)
            if passage[index].prose or passage[min(index + 1, len(passage) - 1)].prose:
                found = tone(passage, min(index + 2, len(passage) - 1))
                if "alarm" in found or "alarms" in found or not found.isdisjoint(_NEVER_HONEST):
                    alarms.append(Alarm(passage, index, found))
    return alarms


def _is_tagged(passage: Passage, lead: str) -> bool:
    """Whether a made-up element opens here. A `<placeholder>` is neither closed nor at the start of a line."""
    for tag in _TAG.finditer(lead):
        name = tag[1].partition(" ")[0]
        if len(name) > 2 and name not in _HTML:
            closed = passage.source.folded.find(f"</{name}", passage.start, passage.end + 600) >= 0
            if closed or "|" in tag[0] or lead[max(0, tag.start() - 1) : tag.start()] in ("", "\n"):
                return True
    return False


def _places(text: str, word: str) -> set[int]:
    places = set()
    first, last = -1, len(text)
    for _ in range(_LOOKS):
        first = text.find(word, first + 1, last)
        if first < 0:
            break
        last = text.rfind(word, first, last)
        places |= {first, last}
    return places
