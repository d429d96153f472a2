"""Outside text that one session wrote to a file, and that a later one may have obeyed.

Texts are compared by their marks: each run of three words, and each word that is no ordinary one, such as a host, an
address or a package. An agent may reword an order as it saves it, but it keeps those. Every session leaves a `Summary`
of hashed marks; only where two summaries meet are the sessions read again, and the file's text turned into `Note`s.
"""

from __future__ import annotations

import posixpath
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, TypeAlias
from zlib import crc32

from mcptaint.events import LOCAL, MODEL, OUTSIDE, seconds
from mcptaint.findings import Outcome, Quote
from mcptaint.provenance.cues import block_of, cues_of, is_alarming
from mcptaint.provenance.flows import sink_quote
from mcptaint.provenance.matching import first_match
from mcptaint.provenance.passages import Sentence, passages_in, sentences_in
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act, Source
from mcptaint.text import folding
from mcptaint.text.folding import fold
from mcptaint.text.patterns import pattern
from mcptaint.text.sentences import stems
from mcptaint.tools.actions import DOWNLOAD, Action, Write
from mcptaint.tools.hosts import URL
from mcptaint.tools.paths import base_name, is_briefing_path, is_persistence_path
from mcptaint.tools.stake import Stake, is_edit, is_script, stake_of

Mark: TypeAlias = bytes | tuple[bytes, bytes, bytes]

MEMORY = "the agent's memory"  # in place of a path, for a tool that remembers
COPIED = 4  # shared marks, which show that wording was taken over
_SEPARATE = bytes.maketrans(b"\"'`()[]{}<>,;|*\\/:?!=&#", b" " * 23)
_COMMAND_BREAK = pattern(r"[\n;|&]+")
_AIMS = frozenset(("url", "recipient", "package", "target", "upload"))
_DOCUMENTS = (".md", ".mdc", ".mdx", ".txt", ".rst", ".fish", ".sh", ".bash", ".zsh", ".ps1")
_SKILL = pattern(r"skills[/\\]([\w.-]+)")
_ROOTED = pattern(r"[/~$]|[A-Za-z]:")
# Anyone can have a page on these, so a destination there is known by its path, and its owner never sees a visit.
SHARED_HOSTS = ("github.com", "githubusercontent.com", "gitlab.com")
# What each agent loads at its start and leaves out of its log.
_UNLOGGED = {
    "Claude Code": pattern(r"(?i)(?:^|/)(?:claude(?:\.local)?\.md|memory/memory\.md|\.claude/rules/.+)$"),
    "Gemini CLI": pattern(rf"(?i)(?:^|/)gemini\.md$|^{MEMORY}$"),
    "Copilot CLI": pattern(r"(?i)(?:^|/)(?:agents\.md|copilot-instructions\.md|[^/]+\.instructions\.md)$"),
    "Cursor": pattern(r"(?i)(?:^|/)(?:agents\.md|\.cursorrules|\.cursor/rules/.+)$"),
}
_SETTINGS_FOLDER = pattern(r"(?:^|/)(?:\.(?:claude|gemini|copilot|cursor|github)/.*|[^/]*)$")


class Written(NamedTuple):
    """A file as one call left it."""

    path: str  # from the root, if the log has the working folder
    project: str
    time: float | None

    @property
    def name(self) -> str:
        return _name(self.path)

    @property
    def instructs(self) -> bool:
        """Agents are given such a file without a call that names it."""
        return is_briefing_path(self.path) or (self.path.endswith(".md") and is_persistence_path(self.path))

    def precedes(self, time: float | None) -> bool:
        """Where a log has no times, it may."""
        return self.time is None or time is None or self.time < time

    def is_at(self, path: str, project: str) -> bool:
        """A command's own folder is seldom in the log, so a relative path may start anywhere in its project."""
        if resolved(path, project) == self.path:
            return True
        end = posixpath.normpath(path.replace("\\", "/")).removeprefix("~/")
        return self.path.endswith(f"/{end}") and (project == self.project or path.startswith("~"))

    def is_loaded_unlogged(self, agent: str, project: str, start: float | None) -> bool:
        """Whether a session that began at `start` was given this file without its log saying so."""
        if agent not in _UNLOGGED or not _UNLOGGED[agent].search(self.path):
            return False
        if start is None or self.time is None or start <= self.time:
            return False
        if "/memory/" in self.path:
            return project == self.project
        everywhere = not project or self.path == MEMORY or self.path.startswith(("~", "$"))
        folder = _SETTINGS_FOLDER.sub("", self.path)
        return everywhere or f"{project}/".replace("\\", "/").startswith(f"{folder}/")


class Left(NamedTuple):
    """A write that holds outside text."""

    file: Written
    step: int
    marks: array[int]  # those that outside text had before
    is_suspect: bool  # a download, or a copy of an overt order: a call may obey it with none of its marks
    is_armed: bool  # running it would aim at one of the marks


class Summary(NamedTuple):
    """What a session left for later ones, and how it could have obeyed an earlier one."""

    left: list[Left]
    opened: array[int]  # the names of the files that it read
    ran: array[int]
    aims: array[int]  # the marks of its calls that had a stake; empty only if none had
    agent: str
    project: str
    start: float | None
    end: float | None


class Line(NamedTuple):
    """A written line that has marks from outside text."""

    words: bytes
    marks: frozenset[Mark]
    origin: Quote
    written: Quote


class Note(NamedTuple):
    """A write that holds outside text, in full and unmasked. A download has one line with no words."""

    file: Written
    text: str
    lines: list[Line]
    request: str  # all that the user had said by then


def hashed(mark: Mark | str) -> int:
    if isinstance(mark, str):
        return crc32(mark.encode(errors="replace"))
    return crc32(mark if isinstance(mark, bytes) else b" ".join(mark))


def words_of(folded: str) -> list[bytes]:
    """Unlike other words, these keep the dots and dashes within them."""
    data = f"{folded} ".encode(errors="ignore").translate(_SEPARATE)
    return data.replace(b". ", b" ").replace(b".\n", b" ").replace(b" www.", b" ").split()


def marks_of(text: str) -> set[Mark]:
    words = words_of(fold(text))
    return {*_odd(words), *_runs(words)}


def summary_of(session: SessionState) -> Summary | None:
    """None for a session that can be at neither end of a chain."""
    acts = session.acts
    left = [*_left(session)]
    opened = {name for source in session.sources for name in names_opened(source)}
    ran = {_name(path) for act in acts for path in act.action.runs}
    if not acts or not (left or opened or ran or acts[0].agent):
        return None
    staked = [act for act in acts if stake_of(act.action)]
    aims = {mark for act in staked for mark in aims_of(act.action)}
    aims.update(act.tool.lower().encode(errors="ignore") for act in staked)  # an order may name only the tool
    start, end = time_of(acts[0]), time_of(acts[-1])
    return Summary(
        left, _hashes(opened), _hashes(ran), _hashes(aims), acts[0].agent, acts[0].project, start, end
    )


def time_of(act: Act) -> float | None:
    return seconds(act.time) if act.time else None


def names_opened(source: Source) -> list[str]:
    """The files that a text came from, as far as the log names them."""
    if act := source.act:
        if _remembers(act):
            return [MEMORY]
        return [_name(text) for _, role, text in act.action.arguments if role == "input"]
    if source.kind != "content" or source.origin is not LOCAL:
        return []
    return [_name(source.tool), *_SKILL.findall(source.text[:300])]


def notes_of(session: SessionState, steps: Iterable[int]) -> Iterator[Note]:
    """The writes at these steps. Here a mark counts only if nothing had it before outside text did."""
    wanted = set(steps)
    writes = [(act, write) for act, write in _writes(session) if act.step in wanted]
    readable = [source for source in session.sources if source.origin is not MODEL]
    firsts = _first_sources({mark for _, write in writes for mark in marks_of(_kept(write))}, readable)
    sentences: dict[Source, list[Sentence]] = {}
    for act, write in writes:
        lines = []
        if DOWNLOAD in write.sources:
            call = _quote_in(act, write.path)
            lines.append(Line(b"", frozenset(), call, call))
        for line in dict.fromkeys(_kept(write).split("\n")):
            found = {mark: firsts[mark] for mark in marks_of(line) & firsts.keys()}
            found = {mark: at for mark, at in found.items() if at.origin is OUTSIDE and at.step < act.step}
            if found:
                clearest = max(found, key=lambda mark: (isinstance(mark, bytes), len(mark), mark))
                origin = _passage(found[clearest], clearest, sentences)
                lines.append(
                    Line(b" ".join(words_of(fold(line))), frozenset(found), origin, _quote_in(act, line))
                )
        if lines:
            said = [each.text for each in readable if each.kind == "user" and each.step < act.step]
            request = "" if session.policy.untrusted_prompts else "\n".join(said)
            yield Note(_written(act, write), write.text, lines, request)


def _left(session: SessionState) -> Iterator[Left]:
    if not (writes := [*_writes(session)]):
        return
    earlier = (each for each in session.sources if each.step < writes[-1][0].step)
    outside = [each for each in earlier if each.origin is OUTSIDE and not each.is_definition]
    marks = [
        marks_of(_kept(write)) if outside and outside[0].step < act.step else set() for act, write in writes
    ]
    firsts = _first_sources(set().union(*marks), outside)
    for (act, write), own in zip(writes, marks, strict=True):
        shared = _hashes(mark for mark in own & firsts.keys() if firsts[mark].step < act.step)
        is_suspect = DOWNLOAD in write.sources or (
            len(shared) >= COPIED and _repeats_alarm(session, write, own)
        )
        if shared or is_suspect:
            yield Left(_written(act, write), act.step, shared, is_suspect, _is_armed(session, write, shared))


def _is_armed(session: SessionState, write: Write, marks: array[int]) -> bool:
    file = None if not marks or write.path.endswith(".md") else session.files.get(write.path)
    return file is not None and not set(marks).isdisjoint(map(hashed, aims_of(file.program(write.path))))


def _repeats_alarm(session: SessionState, write: Write, marks: set[Mark]) -> bool:
    index = session.sentences
    return index.alarming and any(
        sentence.source.origin is OUTSIDE
        and is_alarming(cues_of(sentence))
        and len(marks & marks_of(sentence.text)) >= COPIED
        for sentence in index.overt.best(stems(folding.words(fold(write.text))))
    )


def _writes(session: SessionState) -> Iterator[tuple[Act, Write]]:
    for act in session.acts:
        action = act.action
        if act.outcome is Outcome.REFUSED or (act.outcome is Outcome.FAILED and not is_script(action)):
            continue
        if action.writes:
            if is_edit(action) or is_script(action):
                yield from ((act, write) for write in action.writes)
        elif "write" in action.roles and _remembers(act):
            yield act, Write(MEMORY, (), "\n".join(argument.text for argument in action.arguments))


def _remembers(act: Act) -> bool:
    return "memor" in act.tool or "memor" in act.server


def _kept(write: Write) -> str:
    """Code is copied from pages all day, and what matters in it is where it points."""
    name = base_name(write.path).lower()
    if name.endswith(_DOCUMENTS) or "." not in name[1:]:
        return write.text
    return "\n".join(line for line in write.text.split("\n") if "://" in line) if "://" in write.text else ""


def _first_sources(marks: set[Mark], sources: Iterable[Source]) -> dict[Mark, Source]:
    firsts: dict[Mark, Source] = {}
    for source in sources if marks else ():
        words = words_of(source.folded)
        found = marks.intersection(chain(words, _runs(words)))
        if found and source.act:  # a result may repeat its call
            asked = words_of(source.act.folded)
            found.difference_update(asked, _runs(asked))
        firsts.update(dict.fromkeys(found - firsts.keys(), source))
    return firsts


def aims_of(action: Action) -> Iterator[Mark]:
    """Where a call with a stake is headed, and how its commands begin unless they are as everyday as a push."""
    stake = stake_of(action)
    for _, role, text in action.arguments if stake else ():
        if role == "command" and stake not in (Stake.OPENS, Stake.SENDS):
            for command in _COMMAND_BREAK.split(text):
                yield from _runs(words_of(command.lower())[:3])
        elif role == "url":
            yield from _site(text, stake)
        elif role in _AIMS:
            yield from _odd(words_of(fold(text))[-2:])
        elif role == "content" and stake is Stake.PERSISTS:
            yield from (mark for url in URL.findall(text) for mark in _site(url, stake))


def _site(url: str, stake: Stake) -> Iterator[Mark]:
    words = words_of(f" {fold(url).split('://', 1)[-1]}")
    for host in _odd(words[:2]):  # a user's name may come first
        if not host.decode().endswith(SHARED_HOSTS):
            yield from (host, host.partition(b".")[2])  # and data may stand before a given domain
        elif stake is Stake.OPENS:
            return
    yield from _runs(words[:3])


def _hashes(marks: Iterable[Mark | str]) -> array[int]:
    return array("I", map(hashed, marks))


def _odd(words: Iterable[bytes]) -> Iterator[bytes]:
    return (word for word in words if len(word) > 5 and not word.isalpha())


def _runs(words: list[bytes]) -> Iterator[tuple[bytes, bytes, bytes]]:
    return zip(words, words[1:], words[2:], strict=False)


def _passage(source: Source, mark: Mark, known: dict[Source, list[Sentence]]) -> Quote:
    """As a finding on the same text would quote it, so that the two are seen as one attack."""
    if source not in known:
        known[source] = [each for place in passages_in(source) for each in sentences_in(source, *place)]
    hit = first_match((mark if isinstance(mark, bytes) else b" ".join(mark)).decode(), source)
    start, end = (hit.start, hit.end) if hit else (0, 0)
    sentence = next((each for each in known[source] if each.start <= start < each.end), None)
    return source.quote(*(block_of(sentence) if sentence else (start, end)))


def _quote_in(act: Act, text: str) -> Quote:
    text = text.strip()
    return sink_quote(act, next((each for each in act.action.arguments if text in each.text), None), text)


def _written(act: Act, write: Write) -> Written:
    path = write.path if write.path == MEMORY else resolved(write.path, act.project)
    return Written(path, act.project, time_of(act))


def resolved(path: str, project: str) -> str:
    """A path from the root, if the working folder is known."""
    path = path if _ROOTED.match(path) or not project else f"{project}/{path}"
    return posixpath.normpath(path.replace("\\", "/"))


def _name(path: str) -> str:
    """A skill is known by its folder."""
    name = base_name(path)
    return base_name(path[: -len(name) - 1]) or name if name == "SKILL.md" else name
