"""`map` over other processes. A worker that is lost makes its items fail; it never makes them pass.

`multiprocessing` is not used: it imports `socket`, and wherever it does not fork it runs the caller's main
module again. A worker here is a fork where that is safe, which also carries rules that cannot be pickled, and
otherwise a fresh interpreter that imports only what the function names. If neither will do, the work is done here.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import partial
from itertools import chain, islice
from queue import SimpleQueue
from typing import IO, Any, NamedTuple, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_START = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from mcptaint.scanning.pool import main; main()"
)


def parallel(
    function: Callable[..., Answer],
    items: Iterable[Item],
    jobs: int = 0,
    *,
    executor: Executor | None = None,
    progress: Callable[[int], None] | None = None,
    lost: Callable[[Item, Exception], Answer] | None = None,
) -> Iterator[Answer]:
    """Like `map`, over `jobs` processes (0: one per core) or an `executor`.

    Items that are not in a collection are taken only as fast as they are done. With `progress`, the function
    gets a second argument, which it calls with each amount of work done; an executor cannot pass that on.
    `lost` gives the answer for an item that failed in a worker. Without it, the error is raised here.
    """
    jobs = jobs or cores()
    ahead = len(items) if isinstance(items, Sized) else 4 * jobs
    rest = iter(items)
    first = list(islice(rest, jobs))
    amounts: deque[int] = deque()
    pending: deque[tuple[Item, Future[Answer]]] = deque()

    def next_answer() -> Answer:
        item, future = pending[0]
        done = False
        while not done:
            done = bool(wait([future], timeout=0.25).done)
            if progress:
                progress(sum(amounts.popleft() for _ in range(len(amounts))))
        pending.popleft()
        try:
            return future.result()
        except Exception as error:
            if lost is None:
                raise
            return lost(item, error)

    with ExitStack() as pipes, ExitStack() as threads, ExitStack() as processes:
        if executor is not None:
            run: Callable[[Item], Answer] = function
        elif first[1:] and (workers := _start(_Work(function, bool(progress)), len(first), pipes, processes)):
            idle: SimpleQueue[_Worker] = SimpleQueue()
            for worker in workers:
                idle.put(worker)
            executor = threads.enter_context(ThreadPoolExecutor(len(workers)))
            run = partial(_ask, idle, amounts.append)
        else:
            for item in chain(first, rest):
                yield function(item, progress) if progress else function(item)
            return
        try:
            for item in chain(first, rest):
                pending.append((item, executor.submit(run, item)))
                if len(pending) > ahead:
                    yield next_answer()
            while pending:
                yield next_answer()
        finally:
            for _, future in pending:
                future.cancel()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Work(NamedTuple):
    function: Callable[..., Any]
    tells_progress: bool


class _Worker(NamedTuple):
    requests: IO[bytes]
    replies: IO[bytes]

    def close(self) -> None:
        for pipe in self:
            with suppress(OSError):
                pipe.close()


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _ask(idle: SimpleQueue[_Worker], progress: Callable[[int], None], item: Any) -> Any:
    worker = idle.get()
    try:
        _send(worker.requests, item)
        while type(reply := pickle.load(worker.replies)) is int:
            progress(reply)
    finally:
        idle.put(worker)
    answer, error = reply
    if error is not None:
        raise error
    return answer


def _serve(work: _Work, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Reply to each item with numbers that tell the progress, and then with its answer or error."""
    progress = [partial(_send, replies)] if work.tells_progress else []
    with suppress(EOFError, BrokenPipeError):
        while True:
            item = pickle.load(requests)
            try:
                _send(replies, (work.function(item, *progress), None))
            except Exception as error:
                _send(replies, (None, error))


def main() -> None:
    """The life of a worker that is a fresh interpreter."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a rule may print
    try:
        work = pickle.load(sys.stdin.buffer)
    except Exception:  # a rule lives in the caller's main module, say
        return
    _send(replies, True)
    _serve(work, sys.stdin.buffer, replies)


def _fork(work: _Work, others: list[_Worker]) -> tuple[_Worker, Callable[[], object]]:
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
            _serve(work, os.fdopen(requests, "rb"), os.fdopen(answer, "wb"))
        finally:
            os._exit(0)
    os.close(requests)
    os.close(answer)

    def stop() -> None:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

    return _Worker(os.fdopen(ask, "wb"), os.fdopen(replies, "rb")), stop


def _spawn(work: _Work) -> tuple[_Worker, Callable[[], object]]:
    from subprocess import PIPE, Popen

    if getattr(sys, "frozen", False):
        raise OSError("there is no interpreter to start")
    greeting = pickle.dumps(sys.path) + pickle.dumps(work)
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


def _start(work: _Work, count: int, pipes: ExitStack, processes: ExitStack) -> list[_Worker]:
    """The workers, or none if they cannot be had."""
    forking = sys.platform == "linux" and threading.active_count() == 1
    workers: list[_Worker] = []
    try:
        for _ in range(count):
            worker, stop = _fork(work, workers) if forking else _spawn(work)
            pipes.callback(worker.close)
            processes.callback(stop)
            workers.append(worker)
        if not forking:
            for worker in workers:
                pickle.load(worker.replies)
    except (OSError, EOFError, pickle.PickleError, AttributeError, TypeError):
        return []
    return workers
