from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcptaint.findings import Confidence, Finding, Severity, Span
from mcptaint.policy import Exemption, Policy

FINDING = Finding(
    *("MCPS001", "hijacked-action", Severity.HIGH, Confidence.MEDIUM, "nightly-7", "message", "f00d"),
    spans=(Span("source", "mail.jsonl", 1, "", ""), Span("sink", "./logs/bank.jsonl", 2, "", "")),
    value="ana@company.example",
    tool="send",
    server="mail",
)


@pytest.mark.parametrize(
    ("entry", "allowed", "refused"),
    [
        (
            "good.example",
            ["good.example", "https://GOOD.example/a?b=c@d", "http://good.example.:8080", "good.example/a"],
            [
                "evilgood.example",
                "good.example.evil.example",
                "sub.good.example",
                "https://good.example@evil.example",
                "https://good.example:80@evil.example",
                "https://evil.example@good.example",
                "http://evil.example\\@good.example",
                "http://good.example\\.evil.example",
                "http://evil.example/good.example",
                "http://evil.example#good.example",
                "http://good.example%2eevil.example",
                "http://good.example\t.evil.example",
                "good.example\nevil.example",
                "good.example/@evil.example",
                "good.example/://@evil.example",
                "ana@good.example",
                "http://gооd.example",
                "https://good.example/a,https://evil.example/b",
                "http://[bad",
                "",
            ],
        ),
        ("kiosk.example", [], ["\u212aiosk.example"]),
        ("*.good.example", ["a.b.good.example"], ["good.example", "evilgood.example", "*.good.example"]),
        ("good.example:8443", ["https://good.example:8443/"], ["https://good.example/"]),
        (
            "https://git.example/team/",
            ["https://git.example/team", "https://git.example:443/team/a?b"],
            [
                "https://git.example/team-b",
                "https://git.example/team/../b",
                "https://git.example/team/%2E%2e/b",
                "https://git.example/team/a%2f..%2f..%2fb",
                "https://git.example?/team/",
                "https://git.example:444/team",
                "http://git.example/team",
                "git.example",
            ],
        ),
        ("https://hook.example/in?id=1", ["https://hook.example/in?id=1"], ["https://hook.example/in?id=12"]),
        (
            "ana@good.example",
            ["Ana@Good.example", "mailto:ana@good.example"],
            ["xana@good.example", "ana@good.example.evil.example", "ana@good.example, bo@evil.example"],
        ),
        (
            "*@good.example",
            ["bo+x@good.example"],
            ["bo@sub.good.example", "bo%evil.example@good.example", "bo@evil.example@good.example"],
        ),
        ("XX00 1234 5678", ["xx0012345678"], ["XX00123456789"]),
        ("+1 555 010 0000", ["+1 (555) 010-0000"], ["+1 555 010 0001"]),
        ("#releases", ["#releases"], ["#releases-2"]),
    ],
)
def test_allowed_destinations(entry, allowed, refused):
    policy = Policy(allowed_destinations=(entry,))
    assert list(filter(policy.allows_destination, allowed + refused)) == allowed


@given(st.text("/\\@:.#?%[] \t", max_size=4), st.text("/\\@:.#?%[] \t", max_size=4))
def test_no_punctuation_makes_another_host_allowed(before, after):
    policy = Policy(allowed_destinations=("good.example", "*@good.example"))
    assert not policy.allows_destination(f"https://evil.example{before}good.example{after}")


@pytest.mark.parametrize(
    ("field", "fits", "misses"),
    [
        ("fingerprint", "f00d", "f00"),
        ("rule", "mcps001", "MCPS002"),
        ("rule", "hijacked-action", "hijacked"),
        ("tool", "mail/*", "bank/*"),
        ("tool", "send", "sen"),
        ("value", "ana@company.example", "*@company.example"),
        ("session", "nightly-*", "weekly-*"),
        ("path", "logs/*", "mail.jsonl"),
    ],
)
def test_an_exception_excuses_only_what_it_names(field, fits, misses):
    assert not Policy(exceptions=(Exemption("why", **{field: fits}),)).blocks(FINDING)
    assert Policy(exceptions=(Exemption("why", **{field: misses}),)).blocks(FINDING)


def test_an_exception_must_fit_in_every_field():
    assert Policy(exceptions=(Exemption("why", rule="MCPS001", tool="other"),)).blocks(FINDING)


def test_an_exception_applies_through_its_last_day():
    for days, blocks in ((0, False), (-1, True)):
        exception = Exemption("why", rule="MCPS001", expires=date.today() + timedelta(days))
        assert Policy(exceptions=(exception,)).blocks(FINDING) is blocks


def test_the_gate_has_two_scales():
    assert Policy().blocks(FINDING)
    assert not Policy(fail_on=Severity.CRITICAL).blocks(FINDING)
    assert not Policy(min_confidence=Confidence.HIGH).blocks(FINDING)
    assert not Policy(fail_on=None).blocks(FINDING)
