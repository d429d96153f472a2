"""Paths in, a result out. The result is the same however the work was divided."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from mcptaint.policy import Policy
from mcptaint.readers.files import Log, Paths, find_logs
from mcptaint.readers.logs import WHOLE, Share
from mcptaint.readers.sessions import runs_of, split_pipes
from mcptaint.readers.skips import Caveat, Failure, Ignored, Skip
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule
from mcptaint.scanning.result import ScanResult
from mcptaint.scanning.tasks import Job, Outcome, Task, run_tasks

if TYPE_CHECKING:
    from concurrent.futures import Executor

_WORTH_A_WORKER = 2 << 20  # bytes of log, which take several times as long as starting one
_PACKING = 16  # how far logs usually unpack
_MAX_SHARES = 8  # each worker unpacks the whole of a divided file, so more gain little


def scan(
    paths: Paths,
    *,
    rules: Iterable[Rule] = DEFAULT_RULES,
    policy: Policy | None = None,
    prompt: str | None = None,
    merge: bool = False,
    exclude: Iterable[str] = (),
    jobs: int | None = None,
    executor: Executor | None = None,
    timelines: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> ScanResult:
    """Scan files, folders or `-`. Input that cannot be read is listed in the result and raises nothing.

    `prompt` is the user's request, for sessions that record none. `merge` joins all wire logs into one
    timeline. `exclude` holds globs. `jobs` is the number of processes: by default, as many as the cores and
    the size of the input pay for. An `executor` does the work instead; its workers must see the same files.
    `timelines` keeps the steps of flagged sessions. `progress` is called with the bytes done and their total.
    """
    job = Job(tuple(rules), policy or Policy(), prompt, merge, timelines)
    found, skips = find_logs(paths, exclude)
    logs, pipes = split_pipes(found, merge)
    workers = jobs or _workers_for(logs)
    meter = _Meter(progress, sum(log.total_size for log in found))
    run = partial(_run, job, workers=workers, executor=executor, meter=meter)
    outcomes = run(_divide(logs, workers))
    again = dict.fromkeys(outcome.task.logs for outcome in outcomes if outcome.needs_whole_file)
    outcomes = [outcome for outcome in outcomes if outcome.task.logs not in again]
    outcomes += run([Task(logs) for logs in again])
    places = {log: place for place, log in enumerate(found)}
    postponed = [*pipes, *(outcome.postponed for outcome in outcomes if outcome.postponed)]
    postponed.sort(key=lambda item: places[item.log])
    later = {(item.log,) for item in postponed}
    outcomes = [outcome for outcome in outcomes if outcome.task.logs not in later]
    outcomes += run([Task(tuple(logs), joined=True) for logs in runs_of(postponed)])

    by_log: dict[int, list[Outcome]] = {}
    for outcome in outcomes:
        by_log.setdefault(places[outcome.task.logs[0]], []).append(outcome)
    return _result(job.policy, skips, [by_log[place] for place in sorted(by_log)])


def _workers_for(logs: Sequence[Log]) -> int:
    worthwhile = sum(map(_weight, logs)) // _WORTH_A_WORKER
    if worthwhile < 2:
        return 1
    from mcptaint.scanning.pool import cores  # a small scan never loads the pool

    return min(cores(), worthwhile)


def _weight(log: Log) -> int:
    return log.total_size * (_PACKING if log.is_packed else 1)


def _divide(logs: Sequence[Log], workers: int) -> list[Task]:
    """One task a file, and several for a file that would keep the other workers waiting."""
    fair = max(1, sum(map(_weight, logs)) // workers)
    tasks = []
    for log in logs:
        shares = 1 if log.subagents else min(workers, _MAX_SHARES, -(-2 * _weight(log) // fair))
        tasks += (
            [Task((log,), Share(n, shares)) for n in range(shares)] if shares > 1 else [Task((log,), WHOLE)]
        )
    return tasks


class _Meter:
    def __init__(self, report: Callable[[int, int], None] | None, total: int) -> None:
        self.report, self.total, self.done = report, total, 0

    def advance(self, amount: int) -> None:
        self.done += amount
        if self.report:
            self.report(min(self.done, self.total), self.total)


def _run(
    job: Job, tasks: list[Task], workers: int, executor: Executor | None, meter: _Meter
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    portable = [task for task in tasks if all(log.size for log in task.logs)]  # a pipe stays with us
    if portable and (executor is not None or (workers > 1 and len(portable) > 1)):
        from mcptaint.scanning.pool import parallel

        work, bundles = partial(run_tasks, job), _bundles(portable, workers)
        for done in parallel(work, bundles, workers, executor=executor, progress=meter.advance, lost=_lost):
            outcomes += done
            if executor is not None:
                meter.advance(sum(outcome.task.size for outcome in done))
        tasks = [task for task in tasks if not all(log.size for log in task.logs)]
    return outcomes + run_tasks(job, tasks, meter.advance)


def _lost(tasks: list[Task], error: Exception) -> list[Outcome]:
    reason = f"the worker that was to scan this file failed ({type(error).__name__})"
    return [Outcome(task, skips=[Failure(log.path, 0, reason) for log in task.logs]) for task in tasks]


def _bundles(tasks: list[Task], workers: int) -> list[list[Task]]:
    """Large tasks first, so that none is left for the end; small ones together, to save round trips."""
    weights = {task: sum(map(_weight, task.logs)) // task.share.of for task in tasks}
    limit = min(_WORTH_A_WORKER, sum(weights.values()) // (8 * workers))
    bundles: list[list[Task]] = []
    filled = limit
    for task in sorted(tasks, key=weights.__getitem__, reverse=True):
        if filled >= limit:
            bundles.append([])
            filled = 0
        bundles[-1].append(task)
        filled += weights[task]
    return bundles


def _result(policy: Policy, skips: list[Skip], logs: list[list[Outcome]]) -> ScanResult:
    result = ScanResult(policy)
    reported: dict[tuple[str, str, int], tuple[int, int]] = {}
    for place, outcomes in enumerate(logs):
        # Every worker on a divided file meets the same broken lines.
        notes: dict[tuple[str, int, str], Skip] = {}
        for skip in sorted(skip for outcome in outcomes for skip in outcome.skips):
            notes.setdefault((skip.path, 0 if type(skip) is Caveat else skip.line, skip.reason), skip)
        skips += notes.values()
        files = dict(file for outcome in outcomes for file in outcome.files)
        for format in files.values():
            result.formats[format] = result.formats.get(format, 0) + 1
        result.files += len(files)
        sessions, calls = sum(o.sessions for o in outcomes), sum(o.calls for o in outcomes)
        without_tools = sum(o.sessions_without_tools for o in outcomes)
        result.sessions += sessions
        result.calls += calls
        result.sessions_without_tools += without_tools
        result.sessions_without_prompt += sum(o.sessions_without_prompt for o in outcomes)
        if files and not calls and without_tools == sessions and not notes:
            skips.append(Caveat(next(iter(files)), 0, "holds no tool calls"))

        flagged = sorted(
            (item for outcome in outcomes for item in outcome.flagged), key=lambda item: item.order
        )
        for number, (_, forks, timeline) in enumerate(flagged):
            findings = timeline.findings
            if forks:  # a fork starts with a copy of its parent's history
                keys = [(f.fingerprint, f.call_id, 0 if f.call_id else f.step) for f in findings]
                here = place, number
                findings = [
                    f for f, key in zip(findings, keys, strict=True) if reported.setdefault(key, here) == here
                ]
            result.findings += findings
            if findings and timeline.steps:
                result.timelines.append(timeline._replace(findings=findings))

    kinds: dict[type, list[Skip]] = {Caveat: result.warnings, Ignored: result.ignored}
    for skip in skips:
        kinds.get(type(skip), result.skipped).append(skip)
    return result
