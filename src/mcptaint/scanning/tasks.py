"""One piece of a scan: read some logs, feed their sessions, and keep only what the result needs.

A task may run in another process or on another machine, so all that goes in or comes out can be pickled.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, cast

from mcptaint.analyzer import Analyzer
from mcptaint.analyzer.cases import Case
from mcptaint.detect.chains import Summary, summary_of
from mcptaint.events import AssistantMessage, Event, ToolCall, UserMessage
from mcptaint.policy import Policy
from mcptaint.readers.base import NOT_TOOLS
from mcptaint.readers.files import Log
from mcptaint.readers.logs import WHOLE, FileRead, NotDivisible, Share
from mcptaint.readers.sessions import Part, Postponed, SessionId, SessionReader
from mcptaint.readers.skips import Failure, Skip
from mcptaint.rules.api import Rule, RuleError
from mcptaint.scanning.period import ALWAYS, Period
from mcptaint.scanning.result import Shown, Timeline

if TYPE_CHECKING:
    from mcptaint.secrets.known import Known

_PROGRESS_STEP = 1 << 18  # bytes of log


class Job(NamedTuple):
    """What all the tasks of a scan share."""

    rules: tuple[Rule, ...]
    policy: Policy
    prompt: str | None
    merge: bool
    timelines: bool
    brief_notes: bool
    period: Period
    observe: Callable[[Analyzer], Shown | None] | None


class Task(NamedTuple):
    logs: tuple[Log, ...]
    share: Share = WHOLE
    joined: bool = False  # the logs are the wire logs of one run

    @property
    def is_repeatable(self) -> bool:
        """A pipe can be read only once, and only by this process."""
        return all(log.size for log in self.logs)

    @property
    def size(self) -> int:
        return -(-sum(log.total_size for log in self.logs) // self.share.of)


class SessionReport(NamedTuple):
    """A session of which something will be shown."""

    order: tuple[str, int, int, str]  # where the session starts
    id: SessionId
    timeline: Timeline
    observation: Shown | None

    def texts(self) -> list[str]:
        return self.timeline.texts() + ([] if self.observation is None else self.observation.texts())

    def rewritten(self, rewrite: Callable[[str], str]) -> SessionReport:
        observation = None if self.observation is None else self.observation.rewritten(rewrite)
        return self._replace(timeline=self.timeline.rewritten(rewrite), observation=observation)


@dataclass(slots=True)
class TaskResult:
    task: Task
    files: list[FileRead] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    reports: list[SessionReport] = field(default_factory=list)
    secrets: set[Known] = field(default_factory=set)  # all of those sessions', and what is cheap of others'
    summaries: list[tuple[SessionId, Summary]] = field(default_factory=list)  # for chains across sessions
    sessions: int = 0
    calls: int = 0
    sessions_without_tools: int = 0
    sessions_without_prompt: int = 0
    postponed: Postponed | None = None
    needs_whole_file: bool = False


class Analysis:
    """One session under way."""

    __slots__ = ("analyzer", "calls", "cases", "inside", "job", "line", "prompt", "was_inside")

    def __init__(self, job: Job, session: SessionId, line: int) -> None:
        self.analyzer = Analyzer(rules=job.rules, policy=job.policy, session=session.name)
        self.cases: list[Case] = []
        self.job, self.calls, self.line = job, 0, line
        self.prompt = job.prompt
        self.inside, self.was_inside = True, False  # the period; other events have the time of the last call

    def feed(self, events: Sequence[Event], skips: list[Skip]) -> None:
        if self.prompt:
            events = self._with_prompt(events)
        analyzer, period = self.analyzer, self.job.period
        always = period == ALWAYS
        for event in events:
            if type(event) is ToolCall:
                self.calls += event.tool not in NOT_TOOLS
                self.inside = always or period.holds(event)
                self.was_inside |= self.inside
            try:
                if self.inside:
                    self.cases += analyzer.judge(event)
                else:
                    analyzer.file(event)
            except Exception as error:
                skips.append(failure(event.path, event.line, error))

    def _with_prompt(self, events: Sequence[Event]) -> Sequence[Event]:
        """The given prompt goes in front of the agent's first move, unless the log's own came by then."""
        for index, event in enumerate(events):
            if type(event) in (UserMessage, ToolCall, AssistantMessage):
                prompt, self.prompt = self.prompt, None
                if prompt and type(event) is not UserMessage:
                    return [*events[:index], UserMessage(prompt, "--prompt"), *events[index:]]
                break
        return events

    def finish(self, session: SessionId, result: TaskResult) -> None:
        analyzer, job = self.analyzer, self.job
        result.sessions += 1
        result.calls += self.calls
        result.sessions_without_tools += not analyzer.has_tools
        result.sessions_without_prompt += not analyzer.has_prompt
        try:
            findings = (
                analyzer.describe(self.cases, job.brief_notes) if self.inside or self.was_inside else []
            )
            observation = job.observe(analyzer) if job.observe else None
            if findings or observation is not None:
                steps = analyzer.timeline() if findings and job.timelines else []
                timeline = Timeline(findings[0].session if findings else "", steps, findings)
                order = session.path, self.line, len(session.name), session.name
                result.reports.append(SessionReport(order, session, timeline, observation))
            if findings or observation is not None or not result.task.is_repeatable:
                result.secrets.update(analyzer.secrets())
            else:
                result.secrets.update(analyzer.credentials())
            if summary := summary_of(analyzer.state):
                result.summaries.append((session, summary))
        except Exception as error:
            result.skips.append(failure(session.path, self.line, error))


def failure(path: str, line: int, error: Exception) -> Failure:
    if isinstance(error, RuleError):
        return Failure(path, line, str(error))
    cause = "nested too deeply" if type(error) is RecursionError else type(error).__name__
    return Failure(path, line, f"this event could not be analysed ({cause})")


def _reader(task: Task, merge: bool) -> SessionReader:
    # An ended session has cycles that hold its text. Left to the collector's own pace, they took 230 MB in place of 60.
    gc.collect(1)
    return SessionReader(task.logs, merge, task.joined, task.share)


def _run_task(job: Job, task: Task, progress: Callable[[int], None]) -> TaskResult:
    result = TaskResult(task)
    done = offset = 0
    reader = _reader(task, job.merge)
    under_way: dict[SessionId, Analysis] = {}
    try:
        for item in reader:
            if type(item) is tuple:
                session, events, last = cast("Part", item)
                if session not in under_way:
                    under_way[session] = Analysis(job, session, events[0].line if events else 0)
                under_way[session].feed(events, result.skips)
                if last:
                    under_way.pop(session).finish(session, result)
            elif isinstance(item, Skip):
                result.skips.append(item)
            elif isinstance(item, FileRead):
                result.files.append(item)
            elif isinstance(item, Postponed):
                result.postponed = item
            if reader.file and not 0 <= reader.file.reader.offset - offset < _PROGRESS_STEP:
                offset, position = reader.file.reader.offset, reader.file.position // task.share.of
                progress(max(position - done, 0))
                done = max(position, done)
    except NotDivisible:
        result.needs_whole_file = True
    to_be_read_again = result.postponed or result.needs_whole_file
    progress(-done if to_be_read_again else max(task.size - done, 0))
    return result


def run_tasks(
    job: Job, tasks: Iterable[Task], progress: Callable[[int], None] = lambda _: None
) -> list[TaskResult]:
    """`progress` is told, now and then, how many more bytes are done."""
    return [_run_task(job, task, progress) for task in tasks]


def sessions_of(
    task: Task, merge: bool, is_wanted: Callable[[SessionId], bool]
) -> Iterator[tuple[SessionId, list[Event]]]:
    """Read a task's logs again, for some of their sessions."""
    unfinished: dict[SessionId, list[Event]] = {}
    with suppress(NotDivisible):  # it has grown since
        for item in _reader(task, merge):
            if type(item) is not tuple:
                continue
            session, events, last = cast("Part", item)
            if is_wanted(session):
                unfinished.setdefault(session, []).extend(events)
                if last:
                    yield session, unfinished.pop(session)
