"""The protocol health of recorded MCP traffic, as a result that every report format can show.

Counts are exact. Only the first findings of each signal are kept, so a broken log takes no more memory than a
healthy one.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from hashlib import sha256
from typing import Any

from mcptaint.findings import Confidence, Finding, Severity, Span
from mcptaint.policy import Policy
from mcptaint.protocol.content import as_text
from mcptaint.protocol.traffic import Call, Frame, Traffic
from mcptaint.readers.files import Paths
from mcptaint.readers.logs import FileRead
from mcptaint.readers.skips import Caveat, Ignored
from mcptaint.readers.traffic import read_traffic
from mcptaint.reports import Report
from mcptaint.rules.api import Rule
from mcptaint.scanning.result import ScanResult
from mcptaint.secrets.masking import Masker
from mcptaint.secrets.search import possible_secrets
from mcptaint.text.terminal import count

DEFAULT_SIGNALS = ("error", "invalid", "warn")
SLOW = 1.0  # seconds
MAX_LISTED = 1000  # findings of each signal
_WORDS = re.compile(r"\\.|([A-Za-z\d]+)")  # of JSON, without its escapes
_UNHURRIED = ("subscriptions/listen", "tasks/result", "elicitation/create")  # they wait by design


def _signal(number: int, name: str, summary: str, remedy: str) -> Rule:
    def check(*_: Any) -> tuple[()]:
        return ()  # `Traffic` raises the signals; reports need only a rule's words

    check.__doc__ = summary
    return Rule(f"MCPH{number:03}", name, (), Severity.HIGH, check, remedy=remedy)


SIGNALS = {
    rule.name: rule
    for rule in (
        _signal(
            1,
            "error",
            "A request ended in a JSON-RPC error, a tool error or an HTTP error.",
            "Fix the call or the server. If errors are expected, leave `error` out of --fail-on.",
        ),
        _signal(
            2,
            "invalid",
            "Something that is not JSON-RPC was sent as a message.",
            "A stdio server must write nothing but messages to stdout; its logging belongs on stderr.",
        ),
        _signal(
            3,
            "warn",
            "A message breaks a rule of JSON-RPC or MCP.",
            "Fix the side that sent it: stricter peers will refuse it.",
        ),
        _signal(
            4,
            "slow",
            "A request took longer than the threshold.",
            "Make it faster, or raise --slow-threshold.",
        ),
        _signal(
            5,
            "pending",
            "A request was neither answered nor cancelled.",
            "See whether the server hung or crashed, or the client left too early.",
        ),
    )
}


class Health:
    """Reads the logs when constructed. A signal in `fail_on` is `high` and blocks; any other is a note."""

    def __init__(
        self,
        paths: Paths,
        fail_on: Collection[str] = DEFAULT_SIGNALS,
        slow: float = SLOW,
        policy: Policy | None = None,
        exclude: Iterable[str] = (),
    ) -> None:
        self.fail_on, self.slow = fail_on, slow
        self.result = result = ScanResult(policy or Policy())
        self.counts: dict[tuple[str, str], Counter[str]] = {}  # by path and session
        self.totals: Counter[str] = Counter()
        self._masker = Masker(result.policy.secret_patterns)
        sessions: dict[tuple[str, str], Traffic] = {}
        item: Any
        for item in read_traffic(paths, exclude=exclude, wire_only=True):
            if type(item) is tuple:
                path, line, envelope = item
                key = path, envelope["session_id"]
                if key not in sessions:
                    sessions[key] = Traffic(*self._listeners(key))
                if path == "<stdin>":  # it cannot be read again
                    self._masker.learn(as_text(envelope))
                sessions[key].see(envelope, line)
            elif isinstance(item, FileRead):
                result.files += 1
                result.formats[item.format] = result.formats.get(item.format, 0) + 1
            else:
                kinds = {Caveat: result.warnings, Ignored: result.ignored}
                kinds.get(type(item), result.skipped).append(item)
        for key, traffic in sessions.items():
            for call in traffic.close():
                self._raise(key, "pending", call.line, call, "was never answered")
            result.calls += traffic.calls
            result.sessions += bool(traffic.calls or traffic.notifications or self.counts[key])
        result.findings.sort(key=lambda finding: (finding.spans[0].path, finding.step))
        self._mask_in_hindsight([key[0] for key in sessions])

    def _mask_in_hindsight(self, paths: list[str]) -> None:
        """An error may quote a secret that only another message gives away, so such words are looked up."""
        findings, mask = self.result.findings, self.mask
        words = possible_secrets(
            " ".join(f"{span.excerpt} {span.label}" for each in findings for span in each.spans)
        )
        files = [path for path in dict.fromkeys(paths) if os.path.isfile(path)]
        item: Any
        for item in read_traffic(files, wire_only=True) if words and files else ():
            if type(item) is tuple and not words.isdisjoint(_WORDS.findall(text := as_text(item[2]))):
                self._masker.learn(text)
        for at, finding in enumerate(findings):
            spans = [
                span._replace(excerpt=mask(span.excerpt), label=mask(span.label)) for span in finding.spans
            ]
            findings[at] = finding._replace(session=mask(finding.session), spans=tuple(spans))

    def _listeners(self, key: tuple[str, str]) -> tuple[Callable[[Frame], None], Callable[[Call], None]]:
        self.counts[key] = Counter()

        def on_problem(frame: Frame) -> None:
            self._raise(key, frame.signal, frame.line, frame.call, frame.problem, frame)

        def on_end(call: Call) -> None:
            if (call.duration or 0) > self.slow and call.method not in _UNHURRIED and not call.task_id:
                self._raise(key, "slow", call.answer_line, call, f"took {call.duration:,.3f} s")

        return on_problem, on_end

    def _raise(
        self,
        key: tuple[str, str],
        signal: str,
        line: int,
        call: Call | None,
        problem: str,
        frame: Frame | None = None,
    ) -> None:
        self.counts[key][signal] += 1
        self.totals[signal] += 1
        if self.totals[signal] > MAX_LISTED:
            return
        (path, session), rule = key, SIGNALS[signal]
        sender = {"c2s": "from the client", "s2c": "from the server"}.get(
            frame.direction if frame else "", ""
        )
        subject = self._short(call.title if call else frame.method if frame else "")
        message = f"{subject or sender}: {problem}"
        if frame and frame.quote and call:
            self._masker.learn(as_text(call.params))
        quote = self._short(frame.quote) if frame else ""
        spans = [Span("sink", path, line, sender, quote, step=line)]
        if call and call.line != line:
            spans.insert(0, Span("source", path, call.line, f"request {self._short(str(call.id))}", ""))
        # Without the numbers, which are times and lines, repeats of one fault fold into one finding.
        identity = "\n".join(
            [rule.id, subject, quote, problem if signal == "error" else re.sub(r"[\d,.]", "", problem)]
        )
        self.result.findings.append(
            Finding(
                rule.id,
                rule.name,
                Severity.HIGH if signal in self.fail_on else Severity.LOW,
                Confidence.HIGH,
                session,
                message,
                sha256(identity.encode(errors="replace")).hexdigest()[:32],
                spans=tuple(spans),
                tool=self._short(call.tool) if call else "",
                step=line,
            )
        )

    def mask(self, text: str) -> str:
        return self._masker.mask_known(text)

    def _short(self, text: str) -> str:
        return text and self._masker.excerpt(text, 0, 0, 200)[0]


class HealthReport(Report):
    """A report that closes with the lines that scripts written for mcpsnoop look for."""

    def __init__(self, health: Health, verbose: bool = False) -> None:
        self.health = health
        super().__init__(health.result, SIGNALS.values(), verbose=verbose)
        self.notices += [
            f"only the first {MAX_LISTED:,} of {total:,} `{signal}` signals are listed"
            for signal, total in health.totals.items()
            if total > MAX_LISTED
        ]

    @property
    def gate(self) -> str:
        return f"fails on {', '.join(self.health.fail_on)}; slow is over {self.health.slow:g} s"

    @property
    def verdict(self) -> str:
        if self.exit_code == 2:
            return super().verdict
        failed = [
            signal for signal in SIGNALS if signal in self.health.fail_on and self.health.totals[signal]
        ]
        partial = f" ({count(len(self.skipped), 'place')} not read)" if self.skipped else ""
        return f"check failed: {','.join(failed)}{partial}" if failed else f"check passed{partial}"

    def scope(self) -> list[str]:
        names = dict(zip(SIGNALS, ("errors", "invalid", "warnings", "slow", "pending"), strict=True))
        sessions = [
            f"session {self.name(self.health.mask(session))}: "
            + " ".join(f"{names[each]}={counts[each]}" for each in SIGNALS)
            for (_, session), counts in self.health.counts.items()
        ]
        return [*super().scope(), *sessions]
