"""Paths in, a result out. The result is the same however the work was divided."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from mcptaint.analyzer import Analyzer
from mcptaint.policy import Policy
from mcptaint.readers.files import Log, Paths, find_logs
from mcptaint.readers.logs import FileRead
from mcptaint.readers.sessions import Postponed, SessionReader, runs_of, split_pipes
from mcptaint.readers.skips import Caveat, Ignored, Skip
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule
from mcptaint.scanning.period import period_between
from mcptaint.scanning.result import ScanResult, Shown
from mcptaint.scanning.tasks import Job, Task, TaskResult
from mcptaint.scanning.workers import Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from datetime import datetime


def scan(
    paths: Paths,
    *,
    rules: Iterable[Rule] = DEFAULT_RULES,
    policy: Policy | None = None,
    prompt: str | None = None,
    merge: bool = False,
    exclude: Iterable[str] = (),
    since: datetime | float | None = None,
    until: datetime | float | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    timelines: bool = False,
    brief_notes: bool = False,
    observe: Callable[[Analyzer], Shown | None] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> ScanResult:
    """Scan files, folders or `-`. Input that cannot be read is listed in the result and raises nothing.

    `prompt` is the user's request, for sessions that record none. `merge` joins all wire logs into one
    timeline. `exclude` holds globs. Only calls from `since` to `until` are judged. `jobs` is the number of
    processes: by default, as many as the cores and the size of the input pay for. An `executor` does the work
    instead; its workers must see the same files. `timelines` keeps the steps of flagged sessions, and
    `brief_notes` spares findings below the gate their evidence. `observe` looks at each session once it has
    ended, in its worker. `progress` is called with the bytes done and their total.
    """
    period = period_between(since, until)
    job = Job(tuple(rules), policy or Policy(), prompt, merge, timelines, brief_notes, period, observe)
    found, skips = find_logs(paths, exclude)
    old = dict.fromkeys(filter(period.follows, found) if since is not None else ())
    logs, pipes = split_pipes([log for log in found if log not in old], merge)
    workers = Workers(logs, jobs, executor, progress)
    results = workers.run(job, workers.divide(logs))
    again = dict.fromkeys(result.task.logs for result in results if result.needs_whole_file)
    results = [result for result in results if result.task.logs not in again]
    results += workers.run(job, [Task(logs) for logs in again])

    places = {log: place for place, log in enumerate(found)}
    postponed = [*pipes, *(result.postponed for result in results if result.postponed)]
    postponed += _earlier_parts(postponed, old, merge)
    postponed.sort(key=lambda item: places[item.log])
    later = {(item.log,) for item in postponed}
    results = [result for result in results if result.task.logs not in later]
    results += workers.run(job, [Task(tuple(logs), joined=True) for logs in runs_of(postponed)])
    _follow_chains(results, job, workers)
    _hide_foreign_secrets(results, job, workers)

    by_log: dict[int, list[TaskResult]] = {}
    for result in results:
        by_log.setdefault(places[result.task.logs[0]], []).append(result)
    whole = ScanResult(job.policy, period=period)
    whole.old_files = sum(len(log.paths) for log in old if (log,) not in later)
    _gather(whole, skips, [by_log[place] for place in sorted(by_log)])
    if job.policy.baseline:
        whole.apply_policy(job.policy)
    return whole


def _earlier_parts(postponed: list[Postponed], old: Iterable[Log], merge: bool) -> list[Postponed]:
    """The old logs of a run that is still recent: what one server returned is a source for calls to another."""
    runs = {item.run for item in postponed}
    folders = {os.path.dirname(item.log.path) for item in postponed}
    parts = []
    for log in old if runs else ():
        if merge or os.path.dirname(log.path) in folders:
            items = (item for item in SessionReader([log], merge) if not isinstance(item, Skip | FileRead))
            if isinstance(first := next(items, None), Postponed) and first.run in runs:
                parts.append(first)
    return parts


def _follow_chains(results: list[TaskResult], job: Job, workers: Workers) -> None:
    if any(summary.left for result in results for _, summary in result.summaries):
        from mcptaint.scanning import chains

        chains.follow(results, job, workers)


def _hide_foreign_secrets(results: list[TaskResult], job: Job, workers: Workers) -> None:
    reports = [report for result in results for report in result.reports]
    if not reports:
        return
    from mcptaint.scanning import foreign_secrets  # a clean scan shows nothing

    shown = dict.fromkeys(text for report in reports for text in report.texts())
    secrets = set().union(*(result.secrets for result in results))
    revisits = {
        result.task: foreign_secrets.Revisit(result.task, frozenset(report.id for report in result.reports))
        for result in results
        if result.task.is_repeatable and len(result.reports) < result.sessions
    }
    paths = {file.path for result in results for file in result.files}
    if revisits and (words := foreign_secrets.suspects(shown.keys() - paths)):
        search = partial(foreign_secrets.secrets_in, foreign_secrets.Search(words, job.policy, job.merge))
        bundles = [[revisits[task] for task in bundle] for bundle in workers.bundles(list(revisits))]
        secrets.update(*workers.map(search, bundles))
    if mask := foreign_secrets.masking(secrets, shown):
        changed = {text for text in shown if mask(text) != text}
        for result in results:
            result.reports = [
                each if changed.isdisjoint(each.texts()) else each.rewritten(mask) for each in result.reports
            ]


def _gather(whole: ScanResult, skips: list[Skip], logs: list[list[TaskResult]]) -> None:
    reported: dict[tuple[str, str, int], tuple[int, int]] = {}
    incidents: dict[tuple[int, int, int], int] = {}
    for place, results in enumerate(logs):
        skips += _count(whole, results)
        reports = sorted((each for result in results for each in result.reports), key=lambda each: each.order)
        for number, (_, session, timeline, observation) in enumerate(reports):
            here, findings = (place, number), []
            for finding in timeline.findings:
                # A fork starts with a copy of its parent's history.
                key = finding.fingerprint, finding.call_id, 0 if finding.call_id else finding.step
                if not session.forks or reported.setdefault(key, here) == here:
                    incident = incidents.setdefault((*here, finding.incident), len(incidents))
                    findings.append(finding._replace(incident=incident))
            whole.findings += findings
            if findings and timeline.steps:
                whole.timelines.append(timeline._replace(findings=findings))
            if observation is not None:
                whole.observations.append(observation)

    kinds: dict[type, list[Skip]] = {Caveat: whole.warnings, Ignored: whole.ignored}
    for skip in skips:
        kinds.get(type(skip), whole.skipped).append(skip)


def _count(whole: ScanResult, results: list[TaskResult]) -> list[Skip]:
    """Add up the shares of one log, and return what there is to say about it."""
    # Every worker on a divided file meets the same broken lines.
    notes: dict[tuple[str, int, str], Skip] = {}
    for skip in sorted(skip for result in results for skip in result.skips):
        notes.setdefault((skip.path, 0 if type(skip) is Caveat else skip.line, skip.reason), skip)
    files = dict(file for result in results for file in result.files)
    for format in files.values():
        whole.formats[format] = whole.formats.get(format, 0) + 1
    whole.files += len(files)
    for result in results:
        whole.sessions += result.sessions
        whole.calls += result.calls
        whole.sessions_without_tools += result.sessions_without_tools
        whole.sessions_without_prompt += result.sessions_without_prompt
    idle = all(not each.calls and each.sessions_without_tools == each.sessions for each in results)
    if files and idle and not notes:
        return [Caveat(next(iter(files)), 0, "holds no tool calls")]
    return list(notes.values())
