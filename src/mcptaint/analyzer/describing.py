"""The one place where evidence becomes a finding, and so the one place where a session's secrets are masked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mcptaint.analyzer.cases import Case
from mcptaint.analyzer.excerpts import Excerpts
from mcptaint.analyzer.fingerprints import fingerprint, former_fingerprints
from mcptaint.events import AssistantMessage, ToolCall, ToolList, seconds
from mcptaint.findings import Alias, CarriedSecret, Finding, Outcome, Quote, Span, in_utc
from mcptaint.provenance.naming import SCRIPTS, arguments_of, destinations_of, subject_of
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act, Source
from mcptaint.rules import DEFAULT_RULES
from mcptaint.secrets.formats import PERSONAL_KINDS
from mcptaint.secrets.known import Known
from mcptaint.tools.actions import EFFECTS, Argument
from mcptaint.tools.paths import is_credentials_path

# How many characters are shown.
_SCRIPT, _PASSAGE, _REQUEST, _EXCERPT, _VALUE = 4000, 800, 400, 240, 200
_CONTEXT = 80  # around a passage
_ARGUMENTS = 12
_RULE_NAMES = {rule.id: rule.name for rule in DEFAULT_RULES}


class _Call(NamedTuple):
    """What the findings on one call share."""

    arguments: list[Argument]
    carried: dict[str, Known]  # by the text that stands for each secret
    secrets: tuple[CarriedSecret, ...]
    destinations: tuple[str, ...]
    only_reads: bool


class Describer:
    """Masks with all that the session has shown so far. It remembers its answers, so it serves one moment only."""

    def __init__(self, state: SessionState) -> None:
        self._state, self._masker = state, state.vault.masker()
        self._excerpts = excerpts = Excerpts(self._masker, state.policy.secret_patterns)
        self._mask, self._brief = excerpts.whole, excerpts.start
        self._spans: dict[Quote, Span] = {}
        self._calls: dict[int, _Call] = {}
        self._variants: dict[str, dict[frozenset[Known], int]] = {}

    def finding(
        self, case: Case, session: str, outcomes: Mapping[int, Outcome], brief_notes: bool
    ) -> Finding:
        rule, evidence, event, step, request, latest = case
        mask, masker = self._mask, self._masker
        if isinstance(event, AssistantMessage):
            masker.learn(event.text)
        call = self._calls[step] = self._calls.get(step) or self._call_at(step)
        tool = mask(event.tool if isinstance(event, ToolCall) else evidence.tool)
        identity = evidence.identity or (evidence.message, evidence.value)
        digest = fingerprint(rule.id, identity, call.carried, masker)
        variants = self._variants.setdefault(digest, {})
        leaked = frozenset(
            call.carried.values() if call.carried and masker.known.find(evidence.value) else ()
        )
        acts = isinstance(event, ToolCall | AssistantMessage)
        time = seconds(latest.time) if latest and latest.time else None
        finding = Finding(
            rule=rule.id,
            name=rule.name,
            severity=evidence.severity or rule.severity,
            confidence=evidence.confidence,
            session=mask(session),
            message=self._excerpts.sentence(evidence.message),
            fingerprint=digest,
            tags=evidence.tags or rule.tags,
            value=self._brief(evidence.value, _VALUE),
            tool=tool,
            server=mask(event.server) if isinstance(event, ToolCall | ToolList) else "",
            call_id=mask(event.id) if isinstance(event, ToolCall) else "",
            step=step,
            outcome=outcomes.get(step, Outcome.UNKNOWN) if acts else None,
            only_reads=call.only_reads,
            time="" if time is None else in_utc(time),
            incident=variants.setdefault(leaked, len(variants)),
            former=tuple(self._former(case, identity)) if self._state.policy.can_excuse else (),
        )
        quotes = evidence.quotes or (Quote("sink", tool, "", 0, 0, event.path, event.line, step),)
        if brief_notes and not self._state.policy.reaches_gate(finding):
            return finding._replace(
                spans=tuple([Span(each.role, each.path, each.line, "", "") for each in quotes])
            )
        return finding._replace(
            spans=tuple(map(self.span, quotes)),
            reasons=tuple(map(self._excerpts.sentence, evidence.reasons)),
            diff=mask(evidence.diff),
            agent=mask(latest.agent) if latest else "",
            project=mask(latest.project) if latest else "",
            request=self._brief(request, _REQUEST),
            arguments=self._other_arguments(call, quotes),
            destinations=call.destinations,
            secrets=call.secrets,
        )

    def span(self, quote: Quote) -> Span:
        if quote not in self._spans:
            self._spans[quote] = self._span(quote)
        return self._spans[quote]

    def _span(self, quote: Quote) -> Span:
        role, label, text, start, end, path, line, step = quote
        steps = self._state.steps
        quoted = steps[step] if 0 <= step < len(steps) else None
        subject = self._brief(subject_of(quoted), _EXCERPT) if isinstance(quoted, Source) else ""
        script = isinstance(quoted, Act) and any(
            part.role in SCRIPTS and part.text == text for part in quoted.action.arguments
        )
        # A script keeps its line breaks, since each can start another command.
        if len(text) <= _SCRIPT if script else len(text) <= _EXCERPT and text.isprintable():
            whole = Span(role, "", 0, "", text, (start, min(end, len(text)))).rewritten(self._mask)
            excerpt, mark = whole.excerpt, whole.mark
        else:
            width = _SCRIPT if script else min(max(_EXCERPT, end - start + _CONTEXT), _PASSAGE)
            excerpt, mark = self._excerpts.around(text, start, end, width)
        return Span(role, path, line, self._mask(label), excerpt, mark, step, subject)

    def _call_at(self, step: int) -> _Call:
        act = self._state.steps[step]
        if not isinstance(act, Act):
            return _Call([], {}, (), (), False)
        arguments = arguments_of(act)
        written = "\n".join([argument.text for argument in arguments])
        carried = {written[start:end]: known for start, end, known in self._masker.find(written)}
        secrets = [self._carried(known) for known in carried.values() if known.kind not in PERSONAL_KINDS]
        secrets += [
            CarriedSecret("credentials file", self._brief(text, _VALUE), "")
            for _, role, text in act.action.arguments
            if role == "upload" and is_credentials_path(text)
        ]
        destinations = [self._brief(name, _VALUE) for name in destinations_of(act)]
        only_reads = act.action.roles.isdisjoint(EFFECTS)
        return _Call(
            arguments, carried, (*dict.fromkeys(secrets),), (*dict.fromkeys(destinations),), only_reads
        )

    def _carried(self, known: Known) -> CarriedSecret:
        sources = [held.source for _, held in self._state.vault.find(known.value)]
        source = self._brief(subject_of(sources[0]) or sources[0].label, _VALUE) if sources else ""
        return CarriedSecret(known.kind, self._mask(known.name), source)

    def _other_arguments(self, call: _Call, quotes: tuple[Quote, ...]) -> tuple[tuple[str, str], ...]:
        shown = [quote.text for quote in quotes if quote.role == "sink"]
        others = [argument for argument in call.arguments if argument.text not in shown]
        named = [
            (self._mask(pointer[1:]), self._brief(text, _SCRIPT if role in SCRIPTS else _EXCERPT))
            for pointer, role, text in others[:_ARGUMENTS]
        ]
        return (*named, ("...", f"{len(others) - _ARGUMENTS} more")) if others[_ARGUMENTS:] else tuple(named)

    def _former(self, case: Case, identity: tuple[str, ...]) -> Iterator[Alias]:
        names = {**_RULE_NAMES, case.rule.id: case.rule.name}
        for rule, parts, value in ((case.rule.id, identity, case.evidence.value), *case.evidence.former):
            for digest in former_fingerprints(rule, parts, value, self._masker):
                yield Alias(rule, names.get(rule, ""), digest, self._brief(value, _VALUE))
