"""CPU time and memory of `view` on 100 MB wire logs: `python tests/view/measure.py [LOG]`. POSIX only."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mcptaint.protocol.envelope import EnvelopeEncoder
from mcptaint.view.app import App
from mcptaint.view.library import Library
from mcptaint.view.stream import show_in_stream


def write(path, size):
    """Results of `size` characters, cut from this project's own source."""
    text = "".join(each.read_text() for each in sorted(Path(__file__).parents[2].glob("src/**/*.py"))) * 3
    encoder, id = EnvelopeEncoder("notes-1", "notes", "stdio"), 0
    with open(path, "wb") as file:
        while file.tell() < 100e6:
            id += 1
            at = id * 7919 % (len(text) - size)
            call = {
                "method": "tools/call",
                "params": {"name": "get_note", "arguments": {"note": f"note {id}"}},
            }
            result = {"result": {"content": [{"type": "text", "text": text[at : at + size]}]}}
            for direction, body in ("c2s", call), ("s2c", result):
                raw = json.dumps({"jsonrpc": "2.0", "id": id, **body}).encode()
                file.write(encoder.line(direction, time.time_ns(), raw, {}))


def measure(path):
    library = Library([path])
    app, times, drawn = App(library), {}, -1.0
    while app.work():
        if library.runs and app.page is app.sessions:
            show_in_stream(app, next(iter(library.runs)))
        elif time.process_time() > drawn + 0.08:
            app.draw(120, 40)
            times.setdefault("first screen", drawn := time.process_time())
        if library.loaded:
            times.setdefault("read", time.process_time())
    times["idle"] = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    stages = ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in times.items())
    print(f"{sum(map(len, library.runs)):,} messages: {stages}, peak {peak} MiB")
    app.close()


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as folder:
            for size in (1_000_000, 10_000, 20):
                write(log := f"{folder}/log.jsonl", size)
                subprocess.run([sys.executable, __file__, log], check=True)
