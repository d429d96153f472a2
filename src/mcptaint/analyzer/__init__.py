"""One session: events go in, findings come out. No I/O, and nothing but the past."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from mcptaint.analyzer.cases import Case
from mcptaint.detect.context import Context
from mcptaint.events import Event, ToolCall, ToolResult, UserMessage
from mcptaint.findings import Finding, Outcome, Span, Step
from mcptaint.policy import Policy
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule, RuleError

if TYPE_CHECKING:
    from mcptaint.analyzer.describing import Describer
    from mcptaint.secrets.known import Known

_DEFAULT_POLICY = Policy()
_SHORT_REPLY = 25  # characters, such as "yes, go ahead": it says little without the message before it


class Analyzer:
    """Feed it the events of one session, in order."""

    def __init__(
        self, rules: Iterable[Rule] = DEFAULT_RULES, policy: Policy | None = None, session: str = ""
    ) -> None:
        self.rules = tuple(rules)
        self.policy = policy or _DEFAULT_POLICY
        self.session = session
        self.state = SessionState(self.policy)
        self._rule_ids, self._by_type = _dispatch(self.rules)
        self._request = self._last_task = ""
        self._latest_call: ToolCall | None = None
        self._unanswered: dict[str, int] = {}  # by id, the steps of calls that have findings
        self._outcomes: dict[int, Outcome] = {}

    def feed(self, event: Event) -> list[Finding]:
        """The findings on this event. If a rule raises, so does this, with `RuleError`."""
        return self.describe(self.judge(event))

    def file(self, event: Event) -> Act | None:
        """Take note of an event without judging it. Later events get the findings that they would have anyway."""
        if isinstance(event, ToolCall):
            self._latest_call = event
            self._unanswered.pop(event.id, None)
        elif isinstance(event, ToolResult):
            if event.call_id in self._unanswered:
                outcome = Outcome.REFUSED if event.denied else Outcome.FAILED if event.error else Outcome.RAN
                self._outcomes[self._unanswered.pop(event.call_id)] = outcome
        elif isinstance(event, UserMessage):
            if len(event.text) <= _SHORT_REPLY and self._last_task:
                self._request = f"{self._last_task} / {event.text}"
            else:
                self._request = self._last_task = event.text
        return self.state.record(event)

    def judge(self, event: Event) -> list[Case]:
        """The first half of `feed`: what the rules hold against an event, unmasked."""
        act = self.file(event)
        rules = self._by_type.get(type(event))
        if rules is None:
            rules = self._by_type[type(event)] = [rule for rule in self.rules if isinstance(event, rule.on)]
        cases = []
        if rules:
            context = Context(self.state, act, self._rule_ids)
            step = len(self.state.steps) - 1
            for rule in rules:
                try:
                    for evidence in rule.check(event, context) or ():
                        cases.append(Case(rule, evidence, event, step, self._request, self._latest_call))
                except Exception as error:
                    raise self._failure(rule, error) from error
            if cases and isinstance(event, ToolCall):
                self._unanswered[event.id] = step
        return cases

    def describe(self, cases: Sequence[Case], brief_notes: bool = False) -> list[Finding]:
        """The second half. Once the session has ended, it knows every secret and outcome.

        With `brief_notes`, a finding below the gate gets its message and places, but no evidence.
        """
        if not cases:
            return []
        describer, findings = self.describer(), []
        for case in cases:
            try:
                findings.append(describer.finding(case, self.session, self._outcomes, brief_notes))
            except Exception as error:  # what the rule yielded is no sound evidence
                raise self._failure(case.rule, error) from error
        return findings

    @property
    def has_prompt(self) -> bool:
        return self.state.request.known or self.policy.untrusted_prompts

    @property
    def has_tools(self) -> bool:
        return self.state.has_tools

    def mask(self, text: str) -> str:
        """`text` without the secrets that this session has shown."""
        return self.state.vault.masker().mask(text)

    def secrets(self) -> list[Known]:
        """Those that this session has shown, for masking the text of others."""
        return list(self.state.vault.masker().known.by_value.values())

    def credentials(self) -> list[Known]:
        """The part of `secrets` that came from credentials files, which takes no search through the rest."""
        if not self.state.has_credentials:
            return []
        from mcptaint.secrets.masking import Masker

        masker = Masker(self.policy.secret_patterns)
        for source in self.state.sources:
            if source.holds_credentials:
                masker.learn(source.text, credentials_file=True)
        return list(masker.known.by_value.values())

    def in_hindsight(self, finding: Finding) -> Finding:
        """A finding with its call's outcome, and without the secrets that were given away after it."""
        masked = finding.rewritten(self.state.vault.masker().mask_known)
        return masked._replace(outcome=self._outcomes.get(finding.step, finding.outcome))

    def timeline(self) -> list[Step]:
        """One masked step for each event fed."""
        from mcptaint.provenance.history import steps

        masker = self.state.vault.masker()
        return [
            Step(kind, masker.mask(label), masker.excerpt(text, 0, 0, 200)[0], path, line)
            for kind, label, text, path, line in steps(self.state)
        ]

    def trace(self, value: str, digests: Collection[str] = ()) -> list[Span]:
        """Where a value was read, the first place first, and then each call that it reached.

        In a redacted log, it is any placeholder that ends with one of `digests`.
        """
        from mcptaint.provenance.history import appearances

        quotes = appearances(self.state, value, digests)
        return list(map(self.describer().span, quotes)) if quotes else []

    def origins(self, step: int) -> list[tuple[str, Span]]:
        """Where the values of the call at this step came from, by the JSON pointer of the argument that holds each."""
        state = self.state
        flows = Context(state, act).flows if isinstance(act := state.steps[step], Act) else []
        span = self.describer().span
        return [(flow.argument.pointer, span(flow.source.quote(flow.start, flow.end))) for flow in flows]

    def describer(self) -> Describer:
        """Turns quotes of this session into masked spans."""
        from mcptaint.analyzer.describing import Describer  # a clean session never needs it

        return Describer(self.state)

    def _failure(self, rule: Rule, error: Exception) -> RuleError:
        return RuleError(f"rule {rule.id} raised {self.mask(f'{type(error).__name__}: {error}')[:200]}")


@lru_cache(maxsize=16)
def _dispatch(rules: tuple[Rule, ...]) -> tuple[frozenset[str], dict[type, list[Rule]]]:
    """The rules' ids, and the rules for each type of event, filled in as types are met. Sessions share both."""
    return frozenset(rule.id for rule in rules), {}
