"""Runs tasks in other processes. A worker that is lost makes its tasks fail; it never makes them pass.

`multiprocessing` is not used: it imports `socket`, and wherever it does not fork it runs the caller's main
module again. A worker here is a fork where that is safe, which also carries rules that cannot be pickled, and
otherwise a fresh interpreter that imports only what the job names. If neither will do, the work is done here.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import IO, Any

from mcptaint.readers.skips import Failure
from mcptaint.scanning.tasks import Job, Outcome, Task, run_tasks

_START = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from mcptaint.scanning.pool import main; main()"
)


def _send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve(job: Job, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer each list of tasks with numbers that tell the progress, and then with its outcomes."""
    with suppress(EOFError, BrokenPipeError):
        while True:
            _send(replies, run_tasks(job, pickle.load(requests), lambda done: _send(replies, done)))


def main() -> None:
    """The life of a worker that is a fresh interpreter."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a rule may print
    try:
        job = pickle.load(sys.stdin.buffer)
    except Exception:  # a rule lives in the caller's main module, say
        return
    _send(replies, True)
    _serve(job, sys.stdin.buffer, replies)


class _Worker:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.requests, self.replies = requests, replies
        self.done = 0

    def run(self, tasks: list[Task]) -> list[Outcome]:
        _send(self.requests, tasks)
        while type(reply := pickle.load(self.replies)) is int:
            self.done = reply
        self.done = 0
        return list(reply)

    def close(self) -> None:
        for pipe in (self.requests, self.replies):
            with suppress(OSError):
                pipe.close()


def _fork(job: Job, others: list[_Worker]) -> tuple[_Worker, Callable[[], object]]:
    if sys.platform != "linux":
        raise OSError("forking is not safe here")
    (requests, ask), (replies, answer) = os.pipe(), os.pipe()
    pid = os.fork()
    if not pid:
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for other in others:  # so that each worker sees the end of its pipe if we die
                other.close()
            os.close(ask)
            os.close(replies)
            _serve(job, os.fdopen(requests, "rb"), os.fdopen(answer, "wb"))
        finally:
            os._exit(0)
    os.close(requests)
    os.close(answer)

    def stop() -> None:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

    return _Worker(os.fdopen(ask, "wb"), os.fdopen(replies, "rb")), stop


def _spawn(job: Job) -> tuple[_Worker, Callable[[], object]]:
    from subprocess import PIPE, Popen

    if getattr(sys, "frozen", False):
        raise OSError("there is no interpreter to start")
    greeting = pickle.dumps(sys.path) + pickle.dumps(job)
    # -P keeps a `pickle.py` in the working folder from being imported.
    process = Popen([sys.executable, "-P", "-c", _START], stdin=PIPE, stdout=PIPE)
    assert process.stdin and process.stdout
    with suppress(OSError):  # shows when its first answer is awaited
        process.stdin.write(greeting)
        process.stdin.flush()

    def stop() -> None:
        process.kill()
        process.wait()

    return _Worker(process.stdin, process.stdout), stop


def _start(job: Job, count: int, pipes: ExitStack, processes: ExitStack) -> list[_Worker]:
    """The workers, or none if they cannot be had."""
    forking = sys.platform == "linux" and threading.active_count() == 1
    workers: list[_Worker] = []
    try:
        for _ in range(count):
            worker, stop = _fork(job, workers) if forking else _spawn(job)
            pipes.callback(worker.close)
            processes.callback(stop)
            workers.append(worker)
        if not forking:
            for worker in workers:
                pickle.load(worker.replies)
    except (OSError, EOFError, pickle.PickleError, AttributeError, TypeError):
        return []
    return workers


def spread(
    job: Job,
    bundles: list[list[Task]],
    count: int,
    executor: Executor | None,
    progress: Callable[[int], None],
) -> Iterator[list[Outcome]]:
    """The outcomes of each bundle, as they come."""
    with ExitStack() as pipes, ExitStack() as threads, ExitStack() as processes:
        workers: list[_Worker] = []
        if executor is not None:
            futures = {executor.submit(run_tasks, job, bundle): bundle for bundle in bundles}
        elif workers := _start(job, min(count, len(bundles)), pipes, processes):
            idle: SimpleQueue[_Worker] = SimpleQueue()
            for worker in workers:
                idle.put(worker)

            def run(bundle: list[Task]) -> list[Outcome]:
                worker = idle.get()
                try:
                    return worker.run(bundle)
                finally:
                    idle.put(worker)

            pool = threads.enter_context(ThreadPoolExecutor(len(workers)))
            futures = {pool.submit(run, bundle): bundle for bundle in bundles}
        else:
            yield from (run_tasks(job, bundle, progress) for bundle in bundles)
            return

        try:
            while futures:
                for future in wait(futures, timeout=0.25).done:
                    bundle = futures.pop(future)
                    try:
                        outcomes = future.result()
                    except Exception as error:
                        outcomes = [_lost(task, error) for task in bundle]
                    yield outcomes
                progress(sum(worker.done for worker in workers))
        finally:
            for future in futures:
                future.cancel()


def _lost(task: Task, error: Exception) -> Outcome:
    outcome = Outcome(task)
    reason = f"the worker that was to scan this file failed ({type(error).__name__})"
    outcome.skips += [Failure(log.path, 0, reason) for log in task.logs]
    return outcome
