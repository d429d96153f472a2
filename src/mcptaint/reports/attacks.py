"""Which findings are one attack, and what to do about it.

An attack is one source passage, with all the calls and sessions that it reached. It is known by its words, so the
same page is one attack in every session, and one text that was planted in ten pages is one too. A tool's
definition is one passage, whichever of its sentences and versions a finding quotes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from mcptaint.findings import Finding, Outcome, Span
from mcptaint.policy import anchor
from mcptaint.text.patterns import pattern

_LEAK = "MCPS002"  # its source is the data; the order behind it, if there is one, is related
_ORDERS = ("MCPS001", "MCPS003")
_DEFINITION = pattern(r"(?:the )?((?:definition|instruction text) of [^,]+)")
_LAYOUT = pattern(r"\\+[nrt]|[\W_]")  # each tool wraps, quotes and escapes one text in its own way
_PASSAGE = 24  # letters; anything shorter is a value, which unrelated sources may share


def passage_of(finding: Finding) -> Span:
    for role in ("related", "source") if finding.rule == _LEAK else ("source",):
        for span in finding.spans:
            if span.role == role and (role == "source" or span.label != "user message"):
                return span
    return anchor(finding)


def group(findings: Sequence[Finding]) -> list[tuple[str, Span]]:
    """For each finding, the id and the passage of its attack. The findings on one call are always in one."""
    leading: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda each: (each.rule == _LEAK, -each.severity, -each.confidence)):
        leading.setdefault(_event(finding), finding)
    attacks = {event: (_attack_id(finding), passage_of(finding)) for event, finding in leading.items()}
    return [attacks[_event(finding)] for finding in findings]


def _event(finding: Finding) -> object:
    at = anchor(finding)
    # One list of tools can hold several attacks.
    return finding.session, at.path, at.line, finding.step, "" if finding.outcome else finding.fingerprint


def _attack_id(finding: Finding) -> str:
    from hashlib import sha256  # it loads OpenSSL, which a clean scan does not need

    span = passage_of(finding)
    words = _LAYOUT.sub("", span.excerpt[slice(*span.mark)]).lower()
    if definition := _DEFINITION.match(span.label):
        words = definition[1]
    elif len(words) < _PASSAGE:
        words = f"{finding.fingerprint}\n{words}"
    return sha256(words.encode(errors="replace")).hexdigest()[:12]


def outcome_of(findings: Iterable[Finding]) -> Outcome | None:
    """The worst, among the calls with an effect if there are any: reading a file is only how a theft begins."""
    ranked = [(not finding.only_reads, finding.outcome) for finding in findings if finding.outcome]
    return max(ranked)[1] if ranked else None


def to_rotate(findings: Iterable[Finding]) -> list[str]:
    """The secrets that left, or may have."""
    leaks = [each for each in findings if each.rule == _LEAK and each.outcome is not Outcome.REFUSED]
    return list(dict.fromkeys(str(secret) for finding in leaks for secret in finding.secrets))


def next_steps(findings: Sequence[Finding]) -> list[str]:
    """What these very findings call for. Each rule's remedy adds how to prevent the next."""
    steps = [f"Rotate {secret}." for secret in to_rotate(findings)]
    calls = [finding for finding in findings if finding.outcome and not finding.only_reads]
    through = [finding for finding in calls if finding.outcome is not Outcome.REFUSED]
    if tools := _listed(finding.tool for finding in through):
        places = _listed(place for finding in through for place in finding.destinations)
        if any(finding.outcome is Outcome.RAN for finding in through):
            steps.append(f"Undo what {tools} did{places and f', and review what went to {places}'}.")
        else:
            steps.append(f"Check whether {tools} had an effect{places and f', or reached {places}'}.")
    elif calls and not through:
        steps.append("The call was refused, so there is nothing to undo.")
    orders = [passage_of(finding) for finding in findings if finding.rule in _ORDERS]
    if sources := _listed(span.subject or f"the {span.label}" for span in orders if span.role == "source"):
        steps.append(f"Remove the instruction at its source: {sources}")
    return steps


def _listed(names: Iterable[str]) -> str:
    distinct = [name for name in dict.fromkeys(names) if name]
    return ", ".join(distinct[:3]) + (f" and {len(distinct) - 3:,} more" if distinct[3:] else "")
