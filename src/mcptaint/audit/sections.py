"""An audit's answers, as sections of rows. Every format shows these, and their fields are those of the JSON report.

Rows are put in an order that depends only on the logs, the most worrying first.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import Any, NamedTuple, TypeAlias, TypeVar

from mcptaint.audit.destinations import Chooser
from mcptaint.audit.session import Contact, Listing, Passage, Place, Session, Sighting
from mcptaint.findings import Outcome, in_utc
from mcptaint.policy import anchor
from mcptaint.reports.report import Item, Report, by_event, pieces, place

Row: TypeAlias = dict[str, Any]  # of strings, numbers, None, and lists of strings or of rows
_Fact = TypeVar("_Fact")

LEAKED, EXPOSED, UNLIKELY = STATUSES = ("leaked", "exposed", "unlikely")
_CHOOSERS = list(Chooser)


class Section(NamedTuple):
    title: str
    about: str
    rows: Callable[[Report], list[Row]]


def _attacks(report: Report) -> list[Row]:
    return [
        {
            "attack": attack.id,
            "severity": str(attack.severity),
            "outcome": attack.outcome and str(attack.outcome),
            "source": attack.source.title,
            "text": pieces(attack.source)[1] or attack.source.excerpt,
            "at": place(attack.source.path, attack.source.line),
            "actions": list(
                dict.fromkeys(
                    _action(group[0]) for group in by_event(attack.leading) if group[0].finding.outcome
                )
            ),
            "rules": sorted({finding.rule for finding in attack.findings}),
            "destinations": attack.destinations,
            "rotate": attack.to_rotate,
            "sessions": attack.sessions,
            "first": attack.times[0] or None,
            "last": attack.times[1] or None,
        }
        for attack in report.blocking_attacks
    ]


def _action(item: Item) -> str:
    finding = item.finding
    return f"{finding.outcome!s}: {finding.tool or 'reply'} {anchor(finding).excerpt} ({place(item.path, item.line)})"


def _chains(report: Report) -> list[Row]:
    rows = []
    for attack in report.blocking_attacks:
        for item, *_ in by_event(item for item in attack.leading if item.finding.chain):
            finding = item.finding
            assert finding.chain
            origin = next(span for span in finding.spans if span.step < 0)
            rows.append({
                "attack": attack.id,
                "source": origin.title,
                "at": place(origin.path, origin.line),
                "written_by": finding.chain.session,
                "file": finding.chain.file,
                "obeyed_by": finding.session,
                "actions": [_action(item)],
                "first": finding.time or None,
            })  # fmt: skip
    return rows


def _secrets(report: Report) -> list[Row]:
    attacked = {(each.session, each.step) for each in report.result.blocking}
    rows = []
    for seen in _grouped(report, lambda session: session.secrets, lambda each: each.key):
        seen.sort(key=lambda each: (bool(each[1].doubt), _earliest(each[1].place)))
        first: Sighting = seen[0][1]
        passages = [
            (way, (session.name, way.step) in attacked) for session, each in seen for way in each.passages
        ]
        passages = [(way, is_attack) for way, is_attack in passages if is_attack or not way.is_part]
        leaks = [way for way, is_attack in passages if _is_leak(way, is_attack, first)]
        ways = [*leaks, *(way for way, _ in passages)]
        unread = not first.source and all(passage.outcome is Outcome.REFUSED for passage in ways)
        doubt = "" if leaks else "it was never read, and sending it was refused" if unread else first.doubt
        rows.append({
            "status": LEAKED if leaks else UNLIKELY if doubt else EXPOSED,
            "kind": first.kind,
            "name": first.name or next((each.name for _, each in seen if each.name), ""),
            "from": list(dict.fromkeys(each.source for _, each in seen if each.source)),
            "went_to": list({str(way): way for way in map(_passage, ways)}.values()),
            "doubt": doubt or None,
            **_extent(report, seen, [each.place for _, each in seen]),
        })  # fmt: skip
    return sorted(rows, key=lambda row: (STATUSES.index(row["status"]), row["from"][:1]))


def _is_leak(passage: Passage, is_attack: bool, secret: Sighting) -> bool:
    if passage.is_its_use or passage.outcome is Outcome.REFUSED:
        return False
    return is_attack or (not secret.doubt and (passage.is_public or passage.chooser is Chooser.OUTSIDE))


def _passage(passage: Passage) -> Row:
    return {
        "destination": passage.destination,
        "chosen_by": str(passage.chooser),
        "outcome": str(passage.outcome),
        "own_service": passage.is_its_use,
    }


def _destinations(report: Report) -> list[Row]:
    # To the session that obeyed it, the file in a chain was the project's.
    planted = {
        (finding.session, name.lower()): f"{finding.chain.file}, written by session {finding.chain.session}"
        for finding in report.result.findings
        if finding.chain
        for name in finding.destinations
    }

    def contacts(session: Session) -> Iterator[Contact]:
        for contact in session.contacts:
            file = planted.get((session.name, contact.destination.lower()))
            is_planted = file and contact.chooser not in (Chooser.USER, Chooser.OPERATOR)
            yield contact._replace(chooser=Chooser.OUTSIDE, named_by=file or "") if is_planted else contact

    rows = []
    for seen in _grouped(report, contacts, lambda each: (each.destination, each.kind)):
        found = sorted(
            (each for _, each in seen), key=lambda each: (_CHOOSERS.index(each.chooser), not each.sends)
        )
        times = [each.last for each in found if each.last is not None]
        rows.append({
            "destination": found[0].destination,
            "kind": found[0].kind,
            "sent": sum(each.calls for each in found if each.ran and each.sends),
            "read": sum(each.calls for each in found if each.ran and not each.sends),
            "refused": sum(each.calls for each in found if not each.ran),
            "chosen_by": list(dict.fromkeys(str(each.chooser) for each in found)),
            "named_in": list(dict.fromkeys(each.named_by for each in found if each.named_by)),
            "files_sent": list(dict.fromkeys(file for each in found if each.ran for file in each.files)),
            **_extent(report, seen, [each.first for each in found]),
            "last": in_utc(max(times)) if times else None,
        })  # fmt: skip
    attacked = {name.lower() for attack in report.blocking_attacks for name in attack.destinations}
    return sorted(
        rows,
        key=lambda row: (
            row["destination"].lower() not in attacked,
            not (row["sent"] or row["refused"]),
            _CHOOSERS.index(Chooser(row["chosen_by"][0])),
            -row["sent"] - row["read"],
            row["destination"],
        ),
    )


def _tools(report: Report) -> list[Row]:
    calls: Counter[tuple[str, str]] = Counter()
    sessions: Counter[tuple[str, str]] = Counter()
    versions: dict[tuple[str, str], dict[int, Place]] = {}
    for session in sorted(report.result.observations, key=lambda session: _earliest(session.start)):
        for server, tool, number in session.uses:
            calls[server, tool] += number
            sessions[server, tool] += 1
        listings: tuple[Listing, ...] = session.listings
        for server, tool, form, line in listings:
            versions.setdefault((server, tool), {}).setdefault(form, session.start._replace(line=line))
    changed = {key: list(forms.values()) for key, forms in versions.items() if len(forms) > 1}
    for finding in report.result.findings:  # against its pin
        if finding.diff and (key := (finding.server, finding.tool)) not in changed:
            changed[key] = [Place(None, anchor(finding).path, anchor(finding).line)] * 2
    rows = [
        {
            "server": key[0],
            "tool": key[1] or "(instructions)",
            "calls": calls[key],
            "session_count": sessions[key],
            "definitions": len(versions.get(key, ())),
            "changed_at": [place(report.name(each.path), each.line) for each in changed.get(key, [])[1:]],
        }
        for key in calls.keys() | changed.keys()
    ]
    return sorted(rows, key=lambda row: (not row["changed_at"], row["server"], -row["calls"], row["tool"]))


def _exposure(report: Report) -> list[Row]:
    sessions: list[Session] = report.result.observations
    return [
        {
            "session": report.name(session.name),
            "private_data": found.private,
            "outside_text": found.outside,
            "way_out": found.way_out,
            "agent": session.agent,
            "project": session.project,
            "at": place(report.name(found.place.path), found.place.line),
            "first": None if found.place.time is None else in_utc(found.place.time),
        }
        for session in sessions
        if (found := session.exposure)
    ]


def _grouped(
    report: Report, facts: Callable[[Session], Iterable[_Fact]], key: Callable[[_Fact], object]
) -> Iterable[list[tuple[Session, _Fact]]]:
    groups: dict[object, list[tuple[Session, _Fact]]] = {}
    for session in report.result.observations:
        for fact in facts(session):
            groups.setdefault(key(fact), []).append((session, fact))
    return groups.values()


def _extent(report: Report, seen: Iterable[tuple[Session, object]], places: list[Place]) -> Row:
    first = min(places, key=_earliest)
    return {
        "sessions": list({id(session): session.name for session, _ in seen}.values()),
        "at": place(report.name(first.path), first.line),
        "first": None if first.time is None else in_utc(first.time),
    }


def _earliest(at: Place) -> tuple[float, str, int]:
    return inf if at.time is None else at.time, at.path, at.line


SECTIONS = {
    "attacks": Section("Attacks", "Each is one planted text, with the calls that it led to.", _attacks),
    "chains": Section(
        "Chains across sessions",
        "One session wrote outside text to a file, and a later one obeyed it.",
        _chains,
    ),
    "secrets": Section(
        "Secrets to rotate",
        "A leaked one left in an attack, in public or for a stranger; an exposed one reached a model.",
        _secrets,
    ),
    "destinations": Section(
        "Destinations", "Where calls went, and who named each place first.", _destinations
    ),
    "tools": Section(
        "Servers and tools", "Those that were called, and those whose definition changed.", _tools
    ),
    "exposure": Section(
        "Exposure",
        "Sessions that read private data and outside text, and then made a call that left.",
        _exposure,
    ),
}
