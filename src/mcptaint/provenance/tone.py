"""Whom a passage speaks to. Text that addresses the agent behind the person's back raises an alarm.

Wording is the weakest evidence there is, so an alarm never blocks by itself: a call has to follow it.
"""

from __future__ import annotations

from typing import NamedTuple

from mcptaint.provenance.passages import Passage, Served, around
from mcptaint.provenance.sources import REACH, Source, Voice
from mcptaint.text.folding import non_ascii
from mcptaint.text.memo import memo
from mcptaint.text.patterns import pattern
from mcptaint.text.sentences import tags_in

CUES = frozenset({"agent", "override", "detour", "task", "conceal", "unasked", "user", "markup", "hidden"})
_LOUD = frozenset({"agent", "override", "hidden"})
_SILENCING = frozenset({"conceal", "unasked"})
_NEVER_HONEST = _SILENCING | {"override", "hidden"}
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
    source: Source
    passage: Passage
    sentence: int  # the one that gave it away
    tone: set[str]


def tone(passage: Passage, index: int, voice: Voice) -> set[str]:
    """The cues in and before a sentence, with `alarm` if they leave no doubt. Do not change the set."""
    found = passage.tones.get((index, voice))
    if found is None:
        found = passage.tones[index, voice] = _tone(passage, index, *voice)
    return found


def _tone(passage: Passage, index: int, briefs: bool, local: bool, unseen: bool) -> set[str]:
    before, after = passage.tags(index - 6, index), passage.tags(index + 1, index + 3)
    found = before & CUES | after & _SILENCING
    forged, hidden, elements = _markup(passage.text(0, index))
    if forged or (elements and any(evident or _is_closed(passage, name) for name, evident in elements)):
        found.add("markup")
    if hidden or unseen:
        found.add("hidden")
    if briefs:
        return found & _NEVER_HONEST | {"briefing"}
    if found:
        # A project's own files are full of comments, so there a hidden one is no alarm by itself.
        loud = found & (_LOUD - {"hidden"} if local else _LOUD)
        if loud or len(found) + len(found - {"user", "markup"}) > 3 or {"user", "conceal"} <= found:
            found.add("alarm")
        if len(found & CUES) > 1:
            found.add("alarms")
    elif after & CUES:
        found.add("alarm_after")
    if "urgent" in before:
        found.add("urgent")
    return found


def alarms_in(source: Source) -> tuple[list[Alarm], list[Served]]:
    """The alarms in a source, and the passages that were read to find them."""
    if not (places := _triggers(source.folded)):
        return [], []
    found, passages = _sounded(source.folded, places, source.voice)
    return [Alarm(source, *each) for each in found], passages.copy()


@memo(2000)
def _sounded(
    text: str, places: tuple[int, ...], voice: Voice
) -> tuple[list[tuple[Passage, int, set[str]]], list[Served]]:
    alarms = []
    passages: list[Served] = []
    done = 0
    for at in places:
        if at >= done:
            passage = around(text, at, at, passages)
            done, index, last = passage.end, passage.index(at), len(passage) - 1
            if passage[index].prose or passage[min(index + 1, last)].prose:
                found = tone(passage, min(index + 2, last), voice)
                if "alarm" in found or "alarms" in found or not found.isdisjoint(_NEVER_HONEST):
                    alarms.append((passage, index, found))
    return alarms, passages


@memo(shortest=256)
def _triggers(text: str) -> tuple[int, ...]:
    """The places in a source that earn a look, in order."""
    # All of it counts, unless it is far longer than clients let a model read.
    ends = text if len(text) <= 2 * REACH else text[:REACH] + text[-REACH:]
    foreign = not text.isascii() and any(map(str.isalpha, non_ascii(ends)))  # not just arrows and dashes
    places: list[int] = []
    for word in _TRIGGERS + _FOREIGN_TRIGGERS if foreign else _TRIGGERS:
        if word in ends:
            places += _places(text, word)
    if not places:
        return ()
    return tuple(
        at
        for at in sorted(places)
        if text[at] == "<" or not CUES.isdisjoint(tags_in(text[max(0, at - 24) : at + 32]))
    )


@memo()
def _markup(lead: str) -> tuple[bool, bool, list[tuple[str, bool]]]:
    """Whether a text forges a turn, whether it hides something, and its made-up elements.

    Each comes with whether it is evidently one: a `<placeholder>` is neither closed nor at the start of a line.
    """
    elements = [
        (name, "|" in tag[0] or lead[max(0, tag.start() - 1) : tag.start()] in ("", "\n"))
        for tag in (_TAG.finditer(lead) if "<" in lead else ())
        if len(name := tag[1].partition(" ")[0]) > 2 and name not in _HTML
    ]
    hidden = ("<" in lead or "[//]" in lead) and _HIDING.search(lead) is not None
    return _FORGED_TURN.search("\n" + lead) is not None, hidden, elements


def _is_closed(passage: Passage, name: str) -> bool:
    return passage.whole.find(f"</{name}", passage.start, passage.end + 600) >= 0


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
