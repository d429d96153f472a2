"""One session: events go in, findings come out. No I/O, and nothing but the past.

This is the one place where evidence becomes a finding, and so the one place where secrets are masked.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING

from mcptaint.detect.context import Context
from mcptaint.events import Event, ToolCall, ToolList
from mcptaint.findings import Alias, Evidence, Finding, Quote, Span, Step
from mcptaint.policy import Policy
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule, RuleError
from mcptaint.text.patterns import pattern

if TYPE_CHECKING:
    from mcptaint.secrets.masking import Masker

_DEFAULT_POLICY = Policy()
_RULE_NAMES = {rule.id: rule.name for rule in DEFAULT_RULES}
_MASK = pattern(r"\[(?:secret|personal): [^\]]*\]")
# A source has to show the instruction around the value.
_EXCERPT = {"source": 240, "sink": 160, "related": 160}


class Analyzer:
    """Feed it the events of one session, in order."""

    def __init__(
        self, rules: Iterable[Rule] = DEFAULT_RULES, policy: Policy | None = None, session: str = ""
    ) -> None:
        self.rules = tuple(rules)
        self.policy = policy or _DEFAULT_POLICY
        self.session = session
        self._state = SessionState(self.policy)
        self._rule_ids, self._by_type = _dispatch(self.rules)

    def feed(self, event: Event) -> list[Finding]:
        """The findings on this event. If a rule raises, so does this, with `RuleError`."""
        act = self._state.record(event)
        rules = self._by_type.get(type(event))
        if rules is None:
            rules = self._by_type[type(event)] = [rule for rule in self.rules if isinstance(event, rule.on)]
        findings = []
        if rules:
            context = Context(self._state, act, self._rule_ids)
            for rule in rules:
                try:
                    for evidence in rule.check(event, context) or ():
                        findings.append(self._finding(rule, evidence, event))
                except Exception as error:
                    reason = self.mask(f"{type(error).__name__}: {error}")[:200]
                    raise RuleError(f"rule {rule.id} raised {reason}") from error
        return findings

    def file(self, event: Event) -> None:
        """Take note of an event without judging it. Later events get the findings that they would have anyway."""
        self._state.record(event)

    @property
    def has_prompt(self) -> bool:
        return self._state.request.known or self.policy.untrusted_prompts

    @property
    def has_tools(self) -> bool:
        return self._state.has_tools

    def mask(self, text: str) -> str:
        """`text` without the secrets that this session has shown."""
        return self._state.vault.masker().mask(text)

    def in_hindsight(self, finding: Finding) -> Finding:
        """A finding without the secrets that were given away after it, such as a password that a call set."""
        masker = self._state.vault.masker()
        if not masker.known.by_value:
            return finding
        mask, spans = masker.mask_known, []
        for span in finding.spans:
            if masker.known.rules_out(span.excerpt):
                spans.append(span)
                continue
            start, end = span.mark
            before, marked = mask(span.excerpt[:start]), mask(span.excerpt[start:end])
            excerpt = before + marked + mask(span.excerpt[end:])
            if (whole := mask(excerpt)) != excerpt:  # a secret lies across an end of the mark
                spans.append(span._replace(excerpt=whole, mark=(0, 0)))
            else:
                spans.append(span._replace(excerpt=excerpt, mark=(len(before), len(before + marked))))
        message, value, diff = map(mask, (finding.message, finding.value, finding.diff))
        return finding._replace(spans=tuple(spans), message=message, value=value, diff=diff)

    def timeline(self) -> list[Step]:
        """One masked step for each event fed."""
        from mcptaint.provenance.history import steps

        masker = self._state.vault.masker()
        return [
            Step(kind, masker.mask(label), masker.excerpt(text, 0, 0, 200)[0], path, line)
            for kind, label, text, path, line in steps(self._state)
        ]

    def trace(self, value: str) -> list[Span]:
        """Where a value was read, the first place first, and then each call that it reached."""
        from mcptaint.provenance.history import appearances

        quotes = appearances(self._state, value)
        return [_span(quote, self._state.vault.masker()) for quote in quotes]

    def origins(self, step: int) -> list[tuple[str, Span]]:
        """Where the values of the call at this step came from, by the JSON pointer of the argument that holds each."""
        state = self._state
        flows = Context(state, act).flows if isinstance(act := state.steps[step], Act) else []
        masker = state.vault.masker()
        return [
            (flow.argument.pointer, _span(flow.source.quote(flow.start, flow.end), masker)) for flow in flows
        ]

    def _finding(self, rule: Rule, evidence: Evidence, event: Event) -> Finding:
        masker = self._state.vault.masker()
        step = len(self._state.steps) - 1
        call = event if isinstance(event, ToolCall) else None
        spans = [_span(quote, masker) for quote in evidence.quotes]
        message, tool = masker.mask(evidence.message), masker.mask(call.tool if call else evidence.tool)
        return Finding(
            rule.id,
            rule.name,
            evidence.severity or rule.severity,
            evidence.confidence,
            self.session,
            message,
            _fingerprint(rule.id, evidence.identity or (evidence.message, evidence.value), masker),
            evidence.tags or rule.tags,
            tuple(spans or [Span("sink", event.path, event.line, tool, "", step=step)]),
            tuple(map(masker.mask, evidence.reasons)),
            _value(evidence.value, masker),
            evidence.diff and masker.mask(evidence.diff),
            tool,
            event.server if isinstance(event, ToolCall | ToolList) else "",
            call.id if call else "",
            step,
            tuple(
                Alias(id, _RULE_NAMES.get(id, ""), _fingerprint(id, identity, masker), _value(value, masker))
                for id, identity, value in (evidence.former if self.policy.can_excuse else ())
            ),
        )


@lru_cache(maxsize=16)
def _dispatch(rules: tuple[Rule, ...]) -> tuple[frozenset[str], dict[type, list[Rule]]]:
    """The rules' ids, and the rules for each type of event, filled in as types are met. Sessions share both."""
    return frozenset(rule.id for rule in rules), {}


def _span(quote: Quote, masker: Masker) -> Span:
    excerpt, mark = masker.excerpt(quote.text, quote.start, quote.end, _EXCERPT[quote.role])
    return Span(quote.role, quote.path, quote.line, masker.mask(quote.label), excerpt, mark, quote.step)


def _value(value: str, masker: Masker) -> str:
    return value and masker.excerpt(value, 0, len(value), 200)[0]


def _fingerprint(rule_id: str, identity: tuple[str, ...], masker: Masker) -> str:
    """From content alone, so that it survives a new recording and changes with the value or the destination.

    A short secret could be guessed from its hash, so it adds a single byte.
    """
    content = "\n".join((rule_id, *identity))
    masked = masker.mask(content)
    digest = sha256(content.encode(errors="surrogatepass")).digest()
    if masked != content and len(content) - len(_MASK.sub("", masked)) < 20 * len(_MASK.findall(masked)):
        digest = sha256(masked.encode(errors="surrogatepass") + digest[:1]).digest()
    return digest[:16].hex()
