"""One piece of a scan: read some logs, feed their sessions, and keep only what the result needs.

A task may run in another process or on another machine, so all that goes in or comes out can be pickled.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from mcptaint.analyzer import Analyzer
from mcptaint.events import AssistantMessage, Event, ToolCall, UserMessage
from mcptaint.findings import Finding
from mcptaint.policy import Policy
from mcptaint.readers.base import NOT_TOOLS
from mcptaint.readers.files import Log
from mcptaint.readers.logs import WHOLE, FileRead, NotDivisible, Share
from mcptaint.readers.sessions import Part, Postponed, SessionId, SessionReader
from mcptaint.readers.skips import Failure, Skip
from mcptaint.rules.api import Rule, RuleError
from mcptaint.scanning.result import Timeline

_PROGRESS_STEP = 1 << 18  # bytes of log


class Job(NamedTuple):
    """What all the tasks of a scan share."""

    rules: tuple[Rule, ...]
    policy: Policy
    prompt: str | None
    merge: bool
    timelines: bool


class Task(NamedTuple):
    logs: tuple[Log, ...]
    share: Share = WHOLE
    joined: bool = False  # the logs are the wire logs of one run

    @property
    def size(self) -> int:
        return -(-sum(log.total_size for log in self.logs) // self.share.of)


class Flagged(NamedTuple):
    order: tuple[str, int, int, str]  # where the session starts
    forks: bool
    timeline: Timeline


@dataclass(slots=True)
class Outcome:
    task: Task
    files: list[FileRead] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    flagged: list[Flagged] = field(default_factory=list)
    sessions: int = 0
    calls: int = 0
    sessions_without_tools: int = 0
    sessions_without_prompt: int = 0
    postponed: Postponed | None = None
    needs_whole_file: bool = False


class _Analysis:
    """One session under way."""

    __slots__ = ("analyzer", "calls", "findings", "line", "prompt")

    def __init__(self, job: Job, session: SessionId, line: int) -> None:
        self.analyzer = Analyzer(rules=job.rules, policy=job.policy, session=session.name)
        self.findings: list[Finding] = []
        self.calls, self.line = 0, line
        self.prompt = job.prompt

    def feed(self, events: Sequence[Event], skips: list[Skip]) -> None:
        if self.prompt:
            events = self._with_prompt(events)
        feed = self.analyzer.feed
        for event in events:
            if type(event) is ToolCall and event.tool not in NOT_TOOLS:
                self.calls += 1
            try:
                if findings := feed(event):
                    self.findings += findings
            except RuleError as error:
                skips.append(Failure(event.path, event.line, str(error)))
            except Exception as error:
                cause = "nested too deeply" if type(error) is RecursionError else type(error).__name__
                skips.append(Failure(event.path, event.line, f"this event could not be analysed ({cause})"))

    def _with_prompt(self, events: Sequence[Event]) -> Sequence[Event]:
        """The given prompt goes in front of the agent's first move, unless the log's own came by then."""
        for index, event in enumerate(events):
            if type(event) in (UserMessage, ToolCall, AssistantMessage):
                prompt, self.prompt = self.prompt, None
                if prompt and type(event) is not UserMessage:
                    return [*events[:index], UserMessage(prompt, "--prompt"), *events[index:]]
                break
        return events

    def finish(self, session: SessionId, job: Job, outcome: Outcome) -> None:
        analyzer = self.analyzer
        outcome.sessions += 1
        outcome.calls += self.calls
        outcome.sessions_without_tools += not analyzer.has_tools
        outcome.sessions_without_prompt += not analyzer.has_prompt
        if self.findings:
            findings = list(map(analyzer.in_hindsight, self.findings))
            timeline = Timeline(session.name, analyzer.timeline() if job.timelines else [], findings)
            order = session.path, self.line, len(session.name), session.name
            outcome.flagged.append(Flagged(order, session.forks, timeline))


def _run_task(job: Job, task: Task, progress: Callable[[int], None]) -> Outcome:
    outcome = Outcome(task)
    done = offset = 0
    reader = SessionReader(task.logs, job.merge, task.joined, task.share)
    under_way: dict[SessionId, _Analysis] = {}
    try:
        for item in reader:
            if type(item) is tuple:
                session, events, last = cast("Part", item)
                if session not in under_way:
                    under_way[session] = _Analysis(job, session, events[0].line if events else 0)
                under_way[session].feed(events, outcome.skips)
                if last:
                    under_way.pop(session).finish(session, job, outcome)
            elif isinstance(item, Skip):
                outcome.skips.append(item)
            elif isinstance(item, FileRead):
                outcome.files.append(item)
            elif isinstance(item, Postponed):
                outcome.postponed = item
            if reader.file and not 0 <= reader.file.reader.offset - offset < _PROGRESS_STEP:
                offset, position = reader.file.reader.offset, reader.file.position // task.share.of
                progress(max(position - done, 0))
                done = max(position, done)
    except NotDivisible:
        outcome.needs_whole_file = True
    to_be_read_again = outcome.postponed or outcome.needs_whole_file
    progress(-done if to_be_read_again else max(task.size - done, 0))
    return outcome


def run_tasks(
    job: Job, tasks: Iterable[Task], progress: Callable[[int], None] = lambda _: None
) -> list[Outcome]:
    """`progress` is told, now and then, how many more bytes are done."""
    return [_run_task(job, task, progress) for task in tasks]
