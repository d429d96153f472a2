"""How a scan's work is divided: into tasks, bundles of tasks, and as many processes as pay."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from mcptaint.readers.files import Log
from mcptaint.readers.logs import WHOLE, Share
from mcptaint.readers.skips import Failure
from mcptaint.scanning.tasks import Job, Task, TaskResult, run_tasks

if TYPE_CHECKING:
    from concurrent.futures import Executor

Answer = TypeVar("Answer")

_WORTH_A_WORKER = 2 << 20  # bytes of log, which take several times as long as starting one
_PACKING = 16  # how far logs usually unpack
_MAX_SHARES = 8  # each worker unpacks the whole of a divided file, so more gain little


class Workers:
    """The pool is loaded only where there are several, which spares a small scan its imports."""

    def __init__(
        self,
        logs: Sequence[Log],
        jobs: int | None,
        executor: Executor | None,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._weight = sum(map(_weight, logs))
        self._count = jobs or max(1, self._weight // _WORTH_A_WORKER)
        if not jobs and self._count > 1:
            from mcptaint.scanning.pool import cores

            self._count = min(self._count, cores())
        self._executor, self._progress = executor, progress
        self._done, self._total = 0, sum(log.total_size for log in logs)

    def divide(self, logs: Sequence[Log]) -> list[Task]:
        """One task a file, and several for a file that would keep the other workers waiting."""
        fair = max(1, self._weight // self._count)
        tasks = []
        for log in logs:
            shares = 1 if log.subagents else min(self._count, _MAX_SHARES, -(-2 * _weight(log) // fair))
            tasks += [Task((log,), Share(n, shares) if shares > 1 else WHOLE) for n in range(max(shares, 1))]
        return tasks

    def bundles(self, tasks: list[Task]) -> list[list[Task]]:
        """Large tasks first, so that none is left for the end; small ones together, to save round trips."""
        weights = {task: sum(map(_weight, task.logs)) // task.share.of for task in tasks}
        limit = min(_WORTH_A_WORKER, sum(weights.values()) // (8 * self._count))
        bundles: list[list[Task]] = []
        filled = limit
        for task in sorted(tasks, key=weights.__getitem__, reverse=True):
            if filled >= limit:
                bundles.append([])
                filled = 0
            bundles[-1].append(task)
            filled += weights[task]
        return bundles

    def run(self, job: Job, tasks: list[Task]) -> list[TaskResult]:
        results: list[TaskResult] = []
        bundles = self.bundles([task for task in tasks if task.is_repeatable])
        for done in self.map(partial(run_tasks, job), bundles, progress=self._advance, lost=_lost):
            results += done
            if self._executor is not None:
                self._advance(sum(result.task.size for result in done))
        return results + run_tasks(job, [task for task in tasks if not task.is_repeatable], self._advance)

    def map(
        self, function: Callable[..., Answer], bundles: Sequence[Any], **options: Any
    ) -> Iterable[Answer]:
        """`options` are those of `parallel`."""
        if self._executor is None and (self._count == 1 or len(bundles) < 2):
            progress = [options["progress"]] if "progress" in options else []
            return [function(bundle, *progress) for bundle in bundles]
        from mcptaint.scanning.pool import parallel

        return parallel(function, bundles, self._count, executor=self._executor, **options)

    def _advance(self, amount: int) -> None:
        self._done += amount
        if self._progress:
            self._progress(min(self._done, self._total), self._total)


def _weight(log: Log) -> int:
    return log.total_size * (_PACKING if log.is_packed or log.suffix in (".zip", ".tgz") else 1)


def _lost(tasks: list[Task], error: Exception) -> list[TaskResult]:
    reason = f"the worker that was to scan this file failed ({type(error).__name__})"
    return [TaskResult(task, skips=[Failure(log.path, 0, reason) for log in task.logs]) for task in tasks]
