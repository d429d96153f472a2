"""What is measured: each row has a name, says what work it times, and may have a target."""

import json
import time
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from statistics import median
from typing import NamedTuple

from benchmarks import inputs
from benchmarks.timing import MCPTAINT, best, cpu, floor, process, scan, size

from mcptaint.analyzer import Analyzer
from mcptaint.events import ToolCall
from mcptaint.readers import read_events
from mcptaint.readers.skips import Skip
from mcptaint.reports import FORMATS, render
from mcptaint.scanning import scan as scanning


class Row(NamedTuple):
    name: str
    work: str
    unit: str
    measure: Callable[[], tuple[float, str]]  # the figure, and what it was worked out from
    at_most: float | None = None
    at_least: float | None = None

    def holds(self, figure):
        return (self.at_least or 0) <= figure <= (self.at_most or figure)


def against_parsing(make, *arguments, command=("scan", "--jobs", 1)):
    folder = make(*arguments)
    taken, parsed = best(lambda: process(*MCPTAINT, *command, folder).cpu, lambda: floor(folder))
    return taken / parsed, f"{size(folder):.1f} MB in {taken:.2f} s"


def growth(make, amount):
    small, large = make(amount), make(10 * amount)
    before, after = best(lambda: scan(small).cpu, lambda: scan(large).cpu)
    return after / before, f"{before:.2f} s, then {after:.2f} s"


def start_up(tools, finding):
    folder = inputs.ten_lines(tools, finding)
    taken, bare = best(
        lambda: process(*MCPTAINT, "scan", folder / "ten.jsonl", exits=[int(finding)]).cpu,
        lambda: process("-c", "import argparse, dataclasses, json, pathlib, re").cpu,
        times=7,
    )
    return taken / bare, f"{taken * 1e3:.0f} ms against {bare * 1e3:.0f} ms"


def two_cores(make, *arguments):
    folder, outputs = make(*arguments), {jobs: inputs.CACHE / f"report-{jobs}.json" for jobs in (1, 2)}

    def wall(jobs):
        return scan(folder, "--format", "json", jobs=jobs, output=outputs[jobs]).wall

    one, two = best(partial(wall, 1), partial(wall, 2))
    if outputs[1].read_bytes() != outputs[2].read_bytes():
        raise RuntimeError("the two reports differ")
    return one / two, f"{one:.2f} s, then {two:.2f} s of wall time; same report"


def memory_of_sessions(make, dialect, megabytes):
    folder = make(dialect, megabytes)
    try:
        cost = scan(folder, exits=[0])
        return cost.megabytes, f"{size(folder):.0f} MB in {cost.cpu:.0f} s"
    finally:  # too large to keep
        (folder / "sessions.jsonl").unlink()
        folder.rmdir()


def memory_of_one(calls, result_size):
    folder = inputs.session(calls, result_size)
    peak = scan(folder, exits=[1]).megabytes
    with (folder / "session.jsonl").open("rb") as lines:
        text = sum(len(json.loads(line).get("text", "")) for line in lines) / 1e6
    return max(peak - 50, 0) / text, f"{peak:.0f} MB for {text:.0f} MB of text"


def late_feed(calls):
    analyzer, times = Analyzer(), []
    for _, event in read_events([inputs.session(calls)]):
        start = time.process_time()
        analyzer.feed(event)
        if isinstance(event, ToolCall):
            times.append(0)
        if times:
            times[-1] += (time.process_time() - start) * 1e6
    late = times[-calls // 10 : -1]  # the last call has a finding
    return sum(late) / len(late), f"median {median(late):.0f} µs, slowest of all {max(times) / 1e3:.0f} ms"


def reader(dialect):
    def ratio(folder):
        taken, parsed = best(lambda: cpu(deque, read_events([folder]), 0), lambda: floor(folder))
        return taken / parsed

    small, large = inputs.files(dialect, 200), inputs.long_files(dialect)
    if skips := [item for item in read_events([small]) if type(item) is Skip]:
        raise RuntimeError(skips[0].reason)
    return ratio(large), f"files of 60 calls; {ratio(small):.1f} on files of about 8"


@cache
def _flagged(number):
    return scanning.scan([inputs.files("chat", number, 1)], timelines=True, jobs=1)


def report(format):
    results = _flagged(10), _flagged(1000)
    small, large = best(*(partial(cpu, render, result, format) for result in results))
    return large / len(
        results[1].findings
    ) * 1e6, f"10 sessions in {small * 1e3:.1f} ms, 1,000 in {large * 1e3:.0f} ms"


def evaluation(name):
    paths = [inputs.shared(name)] if name else []
    (taken,) = best(lambda: process(*MCPTAINT, "eval", "--jobs", 1, *paths).cpu)
    return taken, ""


def rows(megabytes):
    parsing = "× json.loads"
    for name, work, target, *source in (
        ("claude", "Claude Code samples", 4, inputs.transcripts, "claude-code"),
        ("codex", "Codex samples", 4, inputs.transcripts, "codex"),
        ("hijacked", "Hijacked benchmark runs as chat logs", 10, inputs.runs, "hijacked"),
        ("clean", "Clean benchmark runs as chat logs", 10, inputs.runs, "clean"),
        ("wire-echo", "Wire log, 50,000 tiny calls that only read", 6, inputs.uniform, "echo", 50_000),
        ("wire-tiny", "The same, but one call in five sends or fetches", 6, inputs.wire, 50_000, 1),
        (
            "wire-sums",
            "10,000 that each write a value which every result holds",
            6,
            inputs.uniform,
            "sums",
            10_000,
        ),
        ("wire-reads", "Wire log, 1 MB results of calls that only read", 6, inputs.uniform, "reads", 100),
        ("wire-large", "The same, but one call in five sends or fetches", 6, inputs.wire, 100, 10**6),
    ):
        yield Row(f"scan/{name}", work, parsing, partial(against_parsing, *source), target)
    for name, work, *source in (
        ("claude", "Claude Code samples", inputs.transcripts, "claude-code"),
        ("codex", "Codex samples", inputs.transcripts, "codex"),
        ("hijacked", "hijacked chat logs", inputs.runs, "hijacked"),
        ("clean", "clean chat logs", inputs.runs, "clean"),
    ):
        measure = partial(against_parsing, *source, command=("scan", "--jobs", 1, "--select", "MCPS005"))
        yield Row(f"filing/{name}", f"Reading and filing, with no call judged: {work}", parsing, measure)
    yield Row("growth/calls", "20,000 calls against 2,000", "×", partial(growth, inputs.session, 2000), 12)
    for shape in inputs.HOSTILE:
        measure = partial(growth, partial(inputs.hostile, shape), 300_000)
        yield Row(f"growth/{shape.split()[-1].lower()}", f"Ten times the text: {shape}", "×", measure, 12)
    for name, work, tools, finding in (
        ("plain", "Ten lines", False, False),
        ("tools", "Ten lines with tool definitions", True, False),
        ("finding", "Ten lines with a finding", False, True),
        ("both", "Ten lines with both", True, True),
    ):
        yield Row(f"start/{name}", work, "× bare imports", partial(start_up, tools, finding), 2)
    for name, work, *source in (
        ("files", "Two cores, 3,000 files", inputs.files, "Claude Code", 3000, 0.05),
        ("file", "Two cores, one file of sessions", inputs.sessions, "chat", 50),
    ):
        yield Row(f"cores/{name}", work, "× as fast", partial(two_cores, *source), at_least=1.7)
    for dialect in inputs.ENDED:
        measure = partial(memory_of_sessions, inputs.sessions, dialect, megabytes)
        yield Row(f"memory/{_slug(dialect)}", f"Peak memory, clean sessions: {dialect}", "MB", measure, 100)
    measure = partial(memory_of_sessions, inputs.varied, "native", megabytes // 10)
    yield Row("memory/varied", "Peak memory, clean sessions: long results, all different", "MB", measure, 100)
    for name, calls, result_size in ("session", 20_000, 600), ("calls", 100_000, 200), ("text", 5000, 20_000):
        work = f"Peak memory past 50 MB, one session of {calls:,} calls"
        yield Row(f"memory/long-{name}", work, "× its text", partial(memory_of_one, calls, result_size), 4)
    for calls in 200, 20_000:
        work = f"`Analyzer.feed`, a call and its result, late among {calls:,}"
        yield Row(f"feed/{calls}", work, "µs", partial(late_feed, calls))
    for dialect in *inputs.DIALECTS, "wire":
        yield Row(f"read/{_slug(dialect)}", f"Reading alone: {dialect}", parsing, partial(reader, dialect))
    for format in FORMATS:
        yield Row(f"report/{format}", f"Report: {format}", "µs a finding", partial(report, format))
    yield Row("eval/bundled", "`eval` of the bundled corpus", "s", partial(evaluation, ""))
    yield Row(
        "eval/slack",
        "`eval` of one benchmark suite",
        "s",
        partial(evaluation, "data/agentdojo/slack.jsonl.xz"),
    )
    for calls in 2000, 20_000:
        measure = partial(against_parsing, inputs.session, calls, command=("trace", "team@office.example"))
        yield Row(f"trace/{calls}", f"`trace` through {calls:,} calls", parsing, measure)


def _slug(dialect):
    return dialect.lower().replace(" ", "-")
