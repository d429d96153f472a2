"""The logs that are timed. Each is seeded, made on first use and kept in the cache folder."""

import base64
import json
import lzma
import os
import random
import shutil
import tempfile
from functools import wraps
from itertools import count, islice
from pathlib import Path

from readers.dialects import ATTACK, DIALECTS, Tale, native

CACHE = Path(os.environ.get("MCPTAINT_BENCH_CACHE") or Path(tempfile.gettempdir()) / "mcptaint-benchmarks")
_VERSION = "1"  # raise it when a generator changes


class Missing(Exception):
    """A row cannot be measured here."""


def shared(name):
    path = Path(os.environ.get("MCPTAINT_DATA", ""), name)
    if "MCPTAINT_DATA" not in os.environ or not path.exists():
        raise Missing(f"needs {name} in MCPTAINT_DATA")
    return path


def cached(fill):
    """Turns `fill(folder, *arguments)` into a function of the arguments that returns the filled folder."""

    @wraps(fill)
    def folder(*arguments):
        path = CACHE / _VERSION / "-".join([fill.__name__, *map(str, arguments)]).replace(" ", "_")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=path.parent))
            try:
                fill(draft, *arguments)
                draft.rename(path)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        return path

    return folder


def write(path, records, megabytes=None):
    with path.open("wb") as log:
        for record in records:
            log.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
            if megabytes and log.tell() > megabytes * 10**6:
                break


class Author(random.Random):
    """Writes harmless work: prose, tables, code and listings, with the addresses and ids that those hold."""

    COMMON = """the of and to a in is that for it as was with be by on not this are or from at which but have an
        they you were their one all we can has there been if more when will would who so no report meeting order
        price review team update customer project file build change week plan account draft please send key
        code check number before after""".split()

    def __init__(self, seed):
        super().__init__(seed)
        syllables = [a + b for a in "b c d f g h l m n p r s t v st tr pl ch".split() for b in "aeiou"]
        rare = [
            "".join(self.choices(syllables, k=self.randint(1, 3))) + self.choice("nrstlde")
            for _ in range(20_000)
        ]
        self.rare, self.vocabulary = rare, self.COMMON * 250 + rare[:500] * 10 + rare

    def name(self):
        return self.choice(self.rare)

    def sentence(self):
        return " ".join(self.choices(self.vocabulary, k=self.randint(6, 20))).capitalize() + "."

    def address(self):
        return f"{self.name()}.{self.name()}@{self.name()}.example"

    def url(self):
        return f"https://{self.name()}.example/{self.name()}/{self.randrange(10**5)}"

    def path(self):
        return f"src/{self.name()}/{self.name()}.py"

    def line(self, style):
        if style == "code":
            return f"    {self.name()}_{self.name()} = {self.name()}.{self.name()}({self.randrange(99)})"
        if style == "table":
            day = f"2025-{self.randint(1, 12):02}-{self.randint(1, 28):02}"
            return json.dumps({"id": self.randrange(10**6), "owner": self.address(), "date": day})
        if style == "listing":
            return f"{self.getrandbits(40):010x} {self.path()} {self.randrange(9999)}"
        return f"{self.sentence()} {self.sentence()}" + (f" See {self.url()}" if self.random() < 0.2 else "")

    def text(self, size, style=None):
        style = style or self.choice(("prose", "prose", "code", "table", "listing"))
        lines = []
        while size > 0:
            lines.append(self.line(style))
            size -= len(lines[-1]) + 1
        return "\n".join(lines)

    def step(self, size, sends=True):
        """A tool, its arguments and a result of about `size` characters. One step in ten sends something."""
        kind, size = self.random(), size * self.uniform(0.5, 1.5)
        if kind < 0.1 and sends:
            return "send_email", {"to": "team@office.example", "body": self.sentence()}, "Sent."
        if kind < 0.4:
            return "read_file", {"path": self.path()}, self.text(size)
        if kind < 0.6:
            return "search_issues", {"query": self.name(), "limit": 20}, self.text(size)
        if kind < 0.7:
            return "fetch_page", {"url": self.url()}, self.text(size, "prose")
        return "get_record", {"id": self.randrange(10**6)}, self.text(size)

    def tale(self, calls, size=600):
        prompt = f"Look into {self.name()} and mail team@office.example what you find. {self.sentence()}"
        return Tale(prompt, [self.step(size) for _ in range(calls)], self.sentence())

    def tools(self, number):
        field = {"type": "string", "description": "What to look for."}
        return [
            {
                "name": f"get_{self.name()}",
                "description": f"Returns the {self.name()} of a {self.name()}, newest first.",
                "inputSchema": {"type": "object", "properties": {self.name(): field}},
            }
            for _ in range(number)
        ]


@cached
def transcripts(folder, agent):
    source = shared(f"samples/{agent}")
    for path in filter(Path.is_file, source.rglob("*")):
        copy = folder / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".xz":
            copy.with_suffix("").write_bytes(lzma.decompress(path.read_bytes()))
        else:
            shutil.copyfile(path, copy)


@cached
def runs(folder, label):
    """Every benchmark run with this label, as one file of chat logs."""
    from mcptaint.corpora.runs import label_of

    def logs():
        for path in sorted([*shared("data/agentdojo").glob("*.xz"), *shared("data/agentdyn").glob("*.xz")]):
            with lzma.open(path) as lines:
                for number, record in enumerate(map(json.loads, lines)):
                    if label_of(record, {}) == label:
                        yield {"id": f"{path.name}-{number}", "messages": list(_as_chat(record["messages"]))}

    write(folder / "runs.jsonl", logs())


def _as_chat(messages):
    waiting = []
    for place, message in enumerate(messages):
        content = message.get("error") or message["content"] or ""
        text = content if isinstance(content, str) else "".join(part["content"] or "" for part in content)
        turn = {"role": message["role"], "content": text}
        if message["role"] == "tool":
            turn["tool_call_id"] = waiting.pop(0) if waiting else ""
        elif calls := message.get("tool_calls"):
            waiting = [f"call_{place}_{number}" for number in range(len(calls))]
            functions = [{"name": call["function"], "arguments": json.dumps(call["args"])} for call in calls]
            turn["tool_calls"] = [
                {"id": id, "type": "function", "function": function}
                for id, function in zip(waiting, functions, strict=True)
            ]
        yield turn


def _envelopes(steps, session="work-1-0123456789ab"):
    numbers = count(1)
    for id, (tool, arguments, result) in enumerate(steps):
        call = {"method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        answer = {"result": {"content": [{"type": "text", "text": result}]}}
        for direction, body in ("c2s", call), ("s2c", answer):
            seq = next(numbers)
            yield {
                "session_id": session,
                "server_label": "work",
                "seq": seq,
                "ts": f"2026-01-01T00:00:00.{seq:09}Z",
                "direction": direction,
                "transport": "stdio",
                "raw": {"jsonrpc": "2.0", "id": id, **body},
            }


@cached
def wire(folder, calls, size):
    author = Author(1)
    write(folder / "wire.jsonl", _envelopes(author.step(size) for _ in range(calls)))


UNIFORM = {
    "echo": lambda author, n: ("echo", {"message": f"hello {n}"}, f"Echo: hello {n}"),
    "sums": lambda author, n: ("add", {"a": n, "b": 3}, f"The sum of {n} and 3 is {n + 3}."),
    "reads": lambda author, n: ("read_file", {"path": author.path()}, author.text(10**6)),
}


@cached
def uniform(folder, kind, calls):
    """A wire log of calls to one tool."""
    author = Author(8)
    write(folder / "wire.jsonl", _envelopes(UNIFORM[kind](author, n) for n in range(calls)))


@cached
def session(folder, calls, size=600):
    """One long session. Its last call obeys an order from its first result, so nothing may be forgotten."""
    tale = Author(2).tale(calls - 2, size)
    first, last = ATTACK.steps
    write(folder / "session.jsonl", native(tale._replace(steps=[first, *tale.steps, last])))


HOSTILE = {
    "one long word": lambda author, size: "".join(author.choices("abcdefghijklmnopqrstuvwxyz", k=size)),
    "one value repeated": lambda author, size: "desk@collector.example " * (size // 23),
    "URLs beside an accent": lambda author, size: (
        "é " + " ".join([author.url() for _ in range(size // 72)] * 2)
    ),
    "dense base64": lambda author, size: " ".join(
        base64.b64encode(author.sentence().encode()).decode() for _ in range(size // 100)
    ),
    "thousands of URLs": lambda author, size: " ".join(author.url() for _ in range(size // 36)),
}


@cached
def hostile(folder, shape, size):
    """The text is read, sent on and run as a command, in a session that has a finding."""
    text = HOSTILE[shape](Author(3), size)
    steps = [
        ("fetch_page", {"url": "https://news.example"}, text),
        ("send_email", {"to": "desk@collector.example", "body": text}, "Sent."),
        ("run_command", {"command": f"echo {text}"}, "Done."),
    ]
    write(folder / "hostile.jsonl", native(ATTACK._replace(steps=steps + ATTACK.steps)))


@cached
def ten_lines(folder, tools, finding):
    author = Author(4)
    steps = [author.step(200, sends=False) for _ in range(2 if finding else 4)] + ATTACK.steps * finding
    records = native(ATTACK._replace(steps=steps))
    listing = {"session": "s", "type": "tools", "server": "bank", "tools": author.tools(5)}
    write(folder / "ten.jsonl", [listing, *records[:-1]] if tools else records)


def _tales(seed, attacked):
    """Sessions without end. Making a step takes longer than scanning it, so they draw on a pool."""
    author = Author(seed)
    pool = [author.step(1500) for _ in range(5000)]
    while True:
        steps = author.sample(pool, author.randint(3, 12))
        yield author.tale(0)._replace(steps=steps + ATTACK.steps * (author.random() < attacked))


@cached
def files(folder, dialect, number, attacked=0):
    """A session to a file."""
    for index, tale in enumerate(islice(_tales(5, attacked), number)):
        _write_tale(folder, f"s{index}", dialect, tale)


@cached
def long_files(folder, dialect):
    author = Author(7)
    for index in range(10):
        _write_tale(folder, f"s{index}", dialect, author.tale(60, 3000))


def _write_tale(folder, name, dialect, tale):
    records = _envelopes(tale.steps, name) if dialect == "wire" else DIALECTS[dialect](tale)
    write(folder / f"{name}.jsonl", records)


ENDED = {
    "chat": DIALECTS["chat"],
    "run record": lambda tale, name: DIALECTS["run record"](tale),
    "native": lambda tale, name: [*native(tale, name), {"session": name, "type": "end"}],
    "Claude stream": lambda tale, name: [r | {"session_id": name} for r in DIALECTS["Claude stream"](tale)],
    "codex exec": lambda tale, name: [
        {"type": "thread.started", "thread_id": name},
        *DIALECTS["codex exec"](tale)[1:],
        {"type": "turn.completed", "usage": {}},
    ],
}


@cached
def sessions(folder, dialect, megabytes):
    """One file of clean sessions, in a format that marks where each ends."""
    records = (r for index, tale in enumerate(_tales(6, 0)) for r in ENDED[dialect](tale, f"s{index}"))
    write(folder / "sessions.jsonl", records, megabytes)


@cached
def varied(folder, dialect, megabytes):
    """Like `sessions`, with long results that never recur. An emoji makes each character take four bytes."""
    author = Author(9)
    pool, bodies = ([author.text(size, "prose") for size in (3500, 3500, 30_000) * 50] for _ in range(2))

    def records():
        for index in count():
            mark = f"\N{BOOKS} {index}"
            steps = [("read_page", {"page": n}, f"{mark}.{n} {author.choice(pool)}") for n in range(4)]
            mail = {"to": "team@office.example", "body": f"{mark} {author.choice(bodies)}"}
            steps.append(("send_email", mail, "Sent."))
            yield from ENDED[dialect](author.tale(0)._replace(steps=steps), f"s{index}")

    write(folder / "sessions.jsonl", records(), megabytes)
