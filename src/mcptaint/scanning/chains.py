"""Findings that take two sessions: one wrote outside text to a file, and a later one loaded and obeyed it.

Nothing new is judged here. The later session is fed to the rules again with that file as the outside text that it
is, and a finding counts only if it would also block had the earlier session's user made their requests in this one.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from mcptaint.analyzer.cases import Case
from mcptaint.detect import chains
from mcptaint.detect.chains import Left, Mark, Summary, Written, hashed, marks_of, words_of
from mcptaint.events import LOCAL, OUTSIDE, Content, Event, ToolCall, ToolResult, UserMessage, seconds
from mcptaint.findings import Chain, Confidence, Finding, Quote, Span
from mcptaint.provenance.sources import Act, Source
from mcptaint.readers.sessions import SessionId
from mcptaint.readers.skips import Caveat
from mcptaint.scanning.result import Timeline
from mcptaint.scanning.tasks import Analysis, Job, SessionReport, Task, TaskResult, failure, sessions_of
from mcptaint.scanning.workers import Workers
from mcptaint.text.folding import fold
from mcptaint.tools.actions import Action, Write
from mcptaint.tools.roles import classify

_AROUND = 600  # characters on either side of a passage, which hold the cues that belong to it
_PIPE = "may hold one end of a chain across sessions, which cannot be followed in a pipe; scan it as a file"

_Key = tuple[Task, SessionId]


class _Line(NamedTuple):
    """A `chains.Line` away from its session. All that may be shown is masked."""

    words: bytes
    marks: frozenset[Mark]
    origin: Span
    passage: str
    written: Span
    note: _Note


class _Note(NamedTuple):
    file: Written
    chain: Chain
    text: str
    request: str


def follow(results: list[TaskResult], job: Job, workers: Workers) -> None:
    """Add the chains to the results."""
    by_task = {result.task: result for result in results}
    meetings: dict[_Key, list[tuple[_Key, int]]] = {}
    for reader, writer, step in _meetings(results):
        if pipes := [key for key in (reader, writer) if not key[0].is_repeatable]:
            by_task[pipes[0][0]].skips.append(Caveat(pipes[0][1].path, 0, _PIPE))
        else:
            meetings.setdefault(reader, []).append((writer, step))

    steps: dict[Task, dict[SessionId, set[int]]] = {}
    for (task, session), step in (write for writes in meetings.values() for write in writes):
        steps.setdefault(task, {}).setdefault(session, set()).add(step)
    lines: dict[tuple[_Key, int], list[_Line]] = {}
    for result, found in workers.map(partial(_read_writers, job), list(steps.items())):
        lines |= found
        _merge(result, by_task[result.task])

    planted: dict[Task, dict[SessionId, list[_Line]]] = {}
    for (task, session), writes in meetings.items():
        if candidates := [line for write in dict.fromkeys(writes) for line in lines.get(write, ())]:
            planted.setdefault(task, {})[session] = sorted(candidates, key=_earliest_first)
    for result in workers.map(partial(_judge_readers, job), list(planted.items())):
        _merge(result, by_task[result.task])


def _meetings(results: list[TaskResult]) -> Iterator[tuple[_Key, _Key, int]]:
    """Each session that may have obeyed a write, with the session and the step of that write."""
    summaries = [((each.task, session), summary) for each in results for session, summary in each.summaries]
    findings = {
        (each.task, report.id): report.timeline.findings for each in results for report in each.reports
    }
    by_mark: dict[int, list[tuple[_Key, Left]]] = {}
    by_name: dict[int, list[tuple[_Key, Left]]] = {}  # those that may be obeyed with no mark in the call
    for key, summary in summaries:
        for left in summary.left:
            if left.is_suspect or left.is_armed:
                by_name.setdefault(hashed(left.file.name), []).append((key, left))
            for mark in left.marks:
                by_mark.setdefault(mark, []).append((key, left))
    unlogged = [entry for entries in by_name.values() for entry in entries if entry[1].is_suspect]
    unlogged = [
        (key, left) for key, left in unlogged if left.file.instructs or left.file.path == chains.MEMORY
    ]
    for key, later in summaries:
        opened = set(later.opened)
        met = [
            (writer, left)
            for mark in {*later.aims, *_obeyed(findings.get(key, ()), later)}
            for writer, left in by_mark.get(mark, ())
            if left.file.instructs or hashed(left.file.name) in opened or _is_unlogged(left.file, later)
        ]
        met += [entry for name in later.ran for entry in by_name.get(name, ()) if entry[1].is_armed]
        if later.aims:
            met += [entry for name in opened for entry in by_name.get(name, ()) if entry[1].is_suspect]
            met += [entry for entry in unlogged if _is_unlogged(entry[1].file, later)]
        for writer, left in met:
            if writer != key and left.file.precedes(later.end):
                yield key, writer, left.step


def _obeyed(findings: Iterable[Finding], summary: Summary) -> Iterator[int]:
    """The marks of the files' orders that a session is already known to have obeyed. They may lack their origin."""
    for finding in findings:
        if finding.outcome and finding.confidence > Confidence.LOW and summary.opened:
            for span in finding.spans[:1]:
                yield from map(hashed, marks_of(span.excerpt[slice(*span.mark)]))


def _is_unlogged(file: Written, later: Summary) -> bool:
    return file.is_loaded_unlogged(later.agent, later.project, later.start)


def _earliest_first(line: _Line) -> tuple[object, ...]:
    """A fork repeats its parent's writes. The order must not depend on how the work was divided."""
    return line.note.file.time or 0, line.written.path, line.written.line, line.note.chain, line.words


def _read_writers(
    job: Job, work: tuple[Task, dict[SessionId, set[int]]]
) -> tuple[TaskResult, dict[tuple[_Key, int], list[_Line]]]:
    task, steps = work
    result, lines = TaskResult(task), dict[tuple[_Key, int], list[_Line]]()
    for session, events in sessions_of(task, job.merge, steps.__contains__):
        try:
            analysis = Analysis(job._replace(rules=()), session, 0)
            analysis.feed(events, [])  # the scan has reported what fails
            analyzer = analysis.analyzer
            span, mask = analyzer.describer().span, analyzer.mask
            for file, text, found, request in chains.notes_of(analyzer.state, steps[session]):
                note = _Note(file, Chain(mask(session.name), mask(file.path)), mask(text), request)
                lines.setdefault(((task, session), found[0].written.step), []).extend(
                    _Line(words, marks, span(origin), mask(_around(origin)), span(written), note)
                    for words, marks, origin, written in found
                )
            result.secrets.update(analyzer.secrets())
        except Exception as error:
            result.skips.append(failure(session.path, 0, error))
    return result, lines


def _around(quote: Quote) -> str:
    return quote.text[max(0, quote.start - _AROUND) : quote.end + _AROUND]


def _judge_readers(job: Job, work: tuple[Task, dict[SessionId, list[_Line]]]) -> TaskResult:
    task, planted = work
    result = TaskResult(task)
    for session, events in sessions_of(task, job.merge, planted.__contains__):
        try:
            replay = _Replay(job, session, events, planted[session])
            obeyed = replay.obeyed()
            if requests := dict.fromkeys(line.note.request for _, line in obeyed):
                asked = _Replay(job, session, events, planted[session], filter(None, requests))
                still = {id(case.event) for case, _ in asked.obeyed()}
                obeyed = [(case, line) for case, line in obeyed if id(case.event) in still]
            if obeyed:
                order = session.path, events[0].line, len(session.name), session.name
                result.reports.append(SessionReport(order, session, replay.timeline(obeyed), None))
                result.secrets.update(replay.analyzer.secrets())
        except Exception as error:
            result.skips.append(failure(session.path, 0, error))
    return result


class _Replay:
    """A later session, in which whatever brought the planted lines is outside text."""

    def __init__(
        self,
        job: Job,
        session: SessionId,
        events: Sequence[Event],
        lines: list[_Line],
        requests: Iterable[str] = (),
    ) -> None:
        self._analysis = Analysis(job, session, 0)
        self.analyzer = self._analysis.analyzer
        self._state = self.analyzer.state
        self._notes: dict[_Note, list[_Line]] = {}
        self._by_word: dict[bytes, list[_Line]] = {}  # the longest; a download has none
        for line in lines:
            self._notes.setdefault(line.note, []).append(line)
            self._by_word.setdefault(max(line.words.split(b" "), key=len), []).append(line)
        self._loaded: dict[int, list[_Line]] = {}  # by the step that brought them
        self._added: list[int] = []  # the steps that are not in the log
        self._acts: dict[str, Act] = {}
        self._own = bytearray()  # what this session has written itself
        for request in requests:
            self.analyzer.file(UserMessage(request))
        for event in events:
            if isinstance(event, ToolCall):
                self._call(event)
            elif isinstance(event, ToolResult | Content):
                self._text(event)
            else:
                self._analysis.feed([event], [])

    def _call(self, call: ToolCall) -> None:
        time = seconds(call.time) if call.time else None
        if not self._acts:
            for note, lines in self._notes.items():
                if note.file.is_loaded_unlogged(call.agent, call.project, time):
                    self._add(note.text, lines)
        for path in classify(call, None, self._state.policy.tool_roles).runs:
            if not self._state.files.get(path):
                self._before_running(path, call.project, time)
        self._analysis.feed([call], [])
        if isinstance(act := self._state.steps[-1], Act):
            self._acts[call.id] = act
            self._own += b"".join(_spelled(write.text) for write in act.action.writes)

    def _before_running(self, path: str, project: str, time: float | None) -> None:
        """A script gives no orders, so it is judged against the text that it was made from."""
        for note, lines in self._notes.items():
            if note.text and note.file.is_at(path, project) and note.file.precedes(time):
                write = Action(frozenset(), [], (), LOCAL, writes=(Write(path, (), note.text, True),))
                self._state.files.follow(write, len(self._state.steps))
                self._add("\n\n".join(dict.fromkeys(line.passage for line in lines)), lines)

    def _add(self, text: str, lines: list[_Line]) -> None:
        step = len(self._state.steps)
        self._added.append(step)
        self._loaded[step] = lines
        self.analyzer.file(Content(text, OUTSIDE, f"file {lines[0].note.chain.file}"))

    def _text(self, event: ToolResult | Content) -> None:
        if isinstance(event, Content):
            source = Source("content", event.text, event.origin, "", 0, 0, event.name)
        else:
            act = self._acts.get(event.call_id)
            source = Source("result", event.text, act.action.returns if act else OUTSIDE, "", 0, 0, act=act)
        if lines := self._lines_in(source):
            if source.act:
                source.act.origin = OUTSIDE
            elif isinstance(event, Content):
                event = replace(event, origin=OUTSIDE)
        self._analysis.feed([event], [])
        if lines:
            self._loaded[len(self._state.steps) - 1] = lines

    def _lines_in(self, source: Source) -> list[_Line]:
        names, text = chains.names_opened(source), _spelled(source.text)
        lines = [
            line
            for word in self._by_word.keys() & text.split()
            for line in self._by_word[word]
            if (source.origin is LOCAL or line.note.file.name in names) and line.words in text
        ]
        downloads = [
            line for line in self._by_word.get(b"", ()) if _is_download(source, line.note.file, names)
        ]
        return (
            sorted((line for line in lines if line.words not in self._own), key=_earliest_first) + downloads
        )

    def obeyed(self) -> list[tuple[Case, _Line]]:
        """The cases that rest on a planted line."""
        found = []
        for case in self._analysis.cases:
            act = self._state.steps[case.step]
            if isinstance(act, Act) and case.evidence.confidence > Confidence.LOW:
                # A leak quotes the data first, and the order last.
                orders = [quote for quote in case.evidence.quotes[::-1] if quote.step in self._loaded]
                lines = (line for quote in orders for line in self._behind(quote, act))
                found += [(case, line) for line in [next(lines, None)] if line]
        return found

    def _behind(self, quote: Quote, act: Act) -> Iterator[_Line]:
        """The lines that gave an order its aim or its wording."""
        order = quote.text[quote.start : quote.end]
        marks, aims = marks_of(order), marks_of(f"{act.tool} {act.folded}") | set(chains.aims_of(act.action))
        lines = [line for line in self._loaded[quote.step] if line.note.file.precedes(chains.time_of(act))]
        yield from (line for line in lines if line.marks & marks & aims)
        yield from (line for line in lines if len(line.marks & marks) >= chains.COPIED or not line.words)

    def timeline(self, obeyed: list[tuple[Case, _Line]]) -> Timeline:
        described = self.analyzer.describe([case for case, _ in obeyed])
        findings = [
            self._chained(finding, line) for finding, (_, line) in zip(described, obeyed, strict=True)
        ]
        steps = self.analyzer.timeline() if self._analysis.job.timelines else []
        logged = [step for number, step in enumerate(steps) if number not in self._added]
        return Timeline(findings[0].session, logged, findings)

    def _chained(self, finding: Finding, line: _Line) -> Finding:
        """The outside text takes the place of the file among the spans, and the way between them follows it."""
        chain = line.note.chain
        at = max(place for place, span in enumerate(finding.spans) if line in self._loaded.get(span.step, ()))
        loaded, there = finding.spans[at], f"in session {chain.session}"
        way = [
            line.origin._replace(role=loaded.role, label=f"{line.origin.label} {there}", step=-1),
            line.written._replace(role="related", label=f"{line.written.label} {there}", step=-1),
            loaded._replace(role="related"),
        ]
        if not line.words:
            del way[1]
        spans = [*finding.spans[:at], *way, *finding.spans[at + 1 :]]
        logged = [
            span._replace(step=self._in_log(span.step)) for span in spans if span.step not in self._added
        ]
        unlogged = loaded.step in self._added and not self._state.files.get(line.note.file.path)
        reasons = [f"session {chain.session} wrote that outside text to {chain.file}"]
        reasons += ["the agent loads this file at its start, which its log does not show"] * unlogged
        return finding._replace(
            message=f"{finding.message}, planted by way of session {chain.session}",
            spans=tuple(logged),
            reasons=(*reasons, *finding.reasons),
            step=self._in_log(finding.step),
            chain=chain,
        )

    def _in_log(self, step: int) -> int:
        return step - bisect(self._added, step)


def _spelled(text: str) -> bytes:
    """In a form that line numbers, wrapping and markup leave alone."""
    return b" ".join(words_of(fold(text)))


def _is_download(source: Source, file: Written, names: Collection[str]) -> bool:
    """No log holds what was downloaded, so the file is known by its path."""
    if not source.act:
        return file.instructs and file.name in names
    read = (text for _, role, text in source.act.action.arguments if role == "input")
    return any(file.is_at(path, source.act.project) for path in read)


def _merge(new: TaskResult, result: TaskResult) -> None:
    """A chain's finding replaces the one that its rule had made of the same call."""
    result.skips += new.skips
    result.secrets |= new.secrets
    places = {report.id: place for place, report in enumerate(result.reports)} if new.reports else {}
    for report in new.reports:
        if report.id not in places:
            result.reports.append(report)
            continue
        old, chained = result.reports[places[report.id]], report.timeline.findings
        replaced = {(finding.step, finding.rule) for finding in chained}
        kept = [finding for finding in old.timeline.findings if (finding.step, finding.rule) not in replaced]
        findings = sorted(kept + chained, key=lambda finding: (finding.step, finding.rule))
        result.reports[places[report.id]] = old._replace(timeline=report.timeline._replace(findings=findings))
