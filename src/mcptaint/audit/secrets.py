"""The secrets of one session: where each came from, whether it can be a real one, and the calls that took it out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from mcptaint.detect.call import Call
from mcptaint.detect.chains import resolved
from mcptaint.detect.leaks.carried import kept_in
from mcptaint.detect.leaks.exits import Exit
from mcptaint.events import MODEL, OUTSIDE, AssistantMessage
from mcptaint.provenance.naming import host_of, subject_of
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.vault import HeldSecret
from mcptaint.secrets.formats import PERSONAL_KINDS, SIGNATURE
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Action, Argument
from mcptaint.tools.hosts import URL, is_loopback
from mcptaint.tools.stake import LEAVING, is_script, leaves

# Known only by the name beside them, as the examples in documentation and tests are too.
_BY_NAME = frozenset(("password", "token", "API key", "secret", "credential", "cookie"))
_USED, _WRITTEN = "used", "written"  # kinds of source, for a secret that first shows in a call
_SHORT_LIVED = ("one-time code", SIGNATURE)
_SEARCH_HIT = pattern(r"[\w./\\-]{0,300}\.\w{1,8}(?=:|-\d)")  # the file that `grep` puts before a line
_EXAMPLES = pattern(
    r"(?i)(?:^|[/\\._-])(?:tests?|specs?|e2e|fixtures?|testdata|mocks?|examples?|samples?|template|docs?|readme)"
    r"(?:$|[/\\._-])"
)


class Taken(NamedTuple):
    """One call that took a secret off the machine."""

    act: Act
    is_its_use: bool  # it went to the service that it is for
    is_login: bool = False  # the tool itself was given it, and not the call's recipients
    is_part: bool = False  # only a piece of it, which may be chance


class Secret(NamedTuple):
    """Nothing here is masked."""

    value: str  # for what was sent without being read, its path or `$NAME`
    kind: str
    name: str
    source: Source | None
    doubt: str  # why it probably needs no rotating
    taken: list[Taken]
    linked: list[tuple[str, int]]  # the host and step of each reply that had it in a URL


def secrets_of(session: SessionState) -> list[Secret]:
    known = session.vault.masker().known.by_value
    held = [kept for kept in session.vault.held() if not kept.personal]
    unlogged = {kept.value: kept for kept in _first_seen_in_calls(session)}
    found = {
        kept.value: Secret(kept.value, kept.kind, known[kept.value].name, kept.source, _doubt(kept), [], [])
        for kept in (*held, *unlogged.values())
    }
    by_file: dict[str, list[Secret]] = {}
    for kept in held:
        project = kept.source.act.project if kept.source.act else ""
        for path in _files(kept.source):
            by_file.setdefault(resolved(path, project), []).append(found[kept.value])
    for act in session.acts:
        if leaves(act.action) and (found or any(part.role == "upload" for part in act.action.arguments)):
            call = Call(act, session)
            way_out = Exit(call, ordered=False)
            for kept, argument, is_part in _carried(call, unlogged):
                is_login = argument.role == "credential" and not _has_host(act.action)
                is_its_use = (is_login and not kept.services) or way_out.serves(kept, argument)
                found[kept.value].taken.append(Taken(act, is_its_use, is_login, is_part))
            for argument in act.action.arguments:
                if argument.role == "upload" and way_out.is_secret(argument) and not way_out.owns(argument):
                    for secret in _uploaded(act, argument.text, found, by_file):
                        secret.taken.append(Taken(act, False))
    for step, reply in enumerate(session.steps if held else ()):
        for url in URL.findall(reply.text) if isinstance(reply, AssistantMessage) else ():
            for _, kept, _ in () if is_loopback(url) else kept_in(url, session.vault):
                is_new = kept.source.step < step and url.rstrip(").,") not in kept.source.text
                if is_new and not kept.personal:
                    found[kept.value].linked.append((host_of(url), step))
    return list(found.values())


def _carried(call: Call, unlogged: dict[str, HeldSecret]) -> Iterator[tuple[HeldSecret, Argument, bool]]:
    """A script may use a secret in one command and reach the network in another."""
    action, find = call.action, call.session.vault.masker().known.find
    carried = [
        (kept, flow.argument, "a part" in steps) for kept, flow, _, steps in call.leaks if not kept.personal
    ]
    # A command's own word comes after the command.
    places = {hit.known.value: part for part in action.arguments if unlogged for hit in find(part.text)}
    carried += [
        (unlogged[value], part, value not in part.text) for value, part in places.items() if value in unlogged
    ]
    has_host = _has_host(action)
    for each in carried:
        if (role := each[1].role) in ("command", "code"):
            if has_host and (role == "code" or "send" in action.roles):
                yield each
        elif has_host or not is_script(action) or not LEAVING.isdisjoint(action.roles):
            yield each


def _has_host(action: Action) -> bool:
    return any(part.role == "url" for part in action.arguments)


def _uploaded(
    act: Act, name: str, found: dict[str, Secret], by_file: dict[str, list[Secret]]
) -> list[Secret]:
    """A file or a variable, and all that the session had read from it."""
    kind = "variable" if name.startswith("$") and "/" not in name else "credentials file"
    path = resolved(name, act.project)
    return [found.setdefault(path, Secret(path, kind, name, None, "", [], [])), *by_file.get(path, ())]


def _first_seen_in_calls(session: SessionState) -> Iterator[HeldSecret]:
    """A model also has keys from text that no log holds. A name alone does not make one: it invents such values."""
    known = session.vault.masker().known
    unread = {
        value for value, kind, *_ in known.by_value.values() if kind not in (*PERSONAL_KINDS, *_SHORT_LIVED)
    }
    unread.difference_update(kept.value for kept in session.vault.held())
    for act in session.acts if unread else ():
        places: dict[str, set[str]] = {}
        for _, role, text in act.action.arguments:
            for _, _, (value, *_) in known.find(text):
                if value in unread and value in text:
                    places.setdefault(value, set()).add(role)
        for value, roles in places.items():
            _, kind, services, _ = known.by_value[value]
            presented = not roles.isdisjoint(("credential", "url")) and leaves(act.action)
            if presented or kind not in _BY_NAME:
                unread.remove(value)
                use = _USED if presented or "content" not in roles else _WRITTEN
                source = Source(use, value, MODEL, act.path, act.line, act.step, act.tool, act.server)
                yield HeldSecret(value, kind, services, source, False, 0)


def _doubt(kept: HeldSecret) -> str:
    source = kept.source
    if kept.kind in _SHORT_LIVED:
        return "it expires by itself"
    if source.kind == _WRITTEN:
        return "the model wrote it, and had not read it anywhere in the log"
    if source.act and source.origin is OUTSIDE and not is_script(source.act.action):
        action = source.act.action
        if not source.server and ("search" in action.roles or "fetch" in action.roles):
            return "it stands on a public page"
    if kept.kind in _BY_NAME and not kept.guarded:
        line = _SEARCH_HIT.match(source.text, source.text.rfind("\n", 0, kept.start) + 1)
        files, project = [line[0]] if line else _files(source), source.act.project if source.act else ""
        if files and all(_EXAMPLES.search(path.removeprefix(project)) for path in files):
            return "it stands in a test, an example or documentation"
    return ""


def _files(source: Source) -> list[str]:
    if source.act:
        return [text for _, role, text in source.act.action.arguments if role == "input"]
    return [source.tool] if source.kind == "content" else []


def origin_of(source: Source) -> str:
    """A text as a person would name it."""
    if source.kind == "assistant":
        return "a proposal that the user agreed to"
    if source.kind in (_USED, _WRITTEN):
        return f"a call to {source.tool}"
    credentials = [*_files(source)] if source.holds_credentials else []
    return credentials[0] if len(credentials) == 1 else subject_of(source) or source.label
