"""Reads the name of a tool or an argument that no table lists.

When in doubt a tool has an effect: a read taken for an effect costs a closer look, the reverse hides an attack.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from mcptaint.text.patterns import pattern
from mcptaint.tools import lexicon
from mcptaint.tools.actions import EFFECTS
from mcptaint.tools.lexicon import NOUN_VERBS, VERBS

_SEAM = pattern(r"(?<=[a-zа-яß-ÿ])(?=[A-ZА-ЯÀ-Þ])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})|[\W_]+")
_DECISIVE = frozenset("add create remove delete erase send pay grant".split())
_JOINERS = ("and", "or", "then")
# `user_id` and `phone_number` are named by their first word.
_SUFFIXES = frozenset("id name number list address str string text value line no".split())


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """The lower-case words of a snake_case, camelCase, kebab-case or dotted name."""
    snake = name[1:].islower() and name.isascii() and name.isidentifier()  # spares compiling the pattern
    return tuple(
        word.lower() for word in (name.split("_") if snake or not name else _SEAM.split(name)) if word
    )


def singular(word: str) -> str:
    if word.endswith(("sses", "atuses")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is", "sms")) else word


def verb_role(word: str) -> str | None:
    return VERBS.get(word) or NOUN_VERBS.get(word)


def read_name(name: str) -> tuple[frozenset[str], tuple[str, ...]]:
    """The roles that a tool's name shows, none if it shows nothing, and its words with the verb first."""
    words = [word for word in words_of(name[:256]) if word != "mcp"]
    at = _main_verb(words)
    if at is None:
        words = [part for word in words for part in _unglue(word)]
        at = _main_verb(words)
    if at is None:
        return frozenset(_without_verb(name, words)), tuple(words)
    verb, before, after = words[at], words[:at], words[at + 1 :]
    roles = _with_objects(verb, before, after)
    for joiner, word in pairwise(after):
        if joiner in _JOINERS and verb_role(word):
            roles |= _with_objects(word, before, after)
    if roles == {"read"} and after and singular(after[-1]) not in lexicon.INFORMATION:
        # A product's name can hold a verb (`FindMyEraseDevice`), and `check_in` is no check.
        if second := next((word for word in after[:-1] if word in _DECISIVE), None):
            roles = _with_objects(second, (), after)
        elif verb == "check" and after[0] in ("in", "out"):
            roles = {"control"}
    return frozenset(roles), (verb, *after, *before)


def _main_verb(words: Sequence[str]) -> int | None:
    plain = [at for at, word in enumerate(words) if word in VERBS]
    doubtful = [at for at, word in enumerate(words) if word in NOUN_VERBS]
    reads = [at for at in doubtful if NOUN_VERBS[words[at]] == "read"]
    last = len(words) - 1
    if plain:
        # In `list_deploy_keys` the second verb is part of a noun; in `list_add_item` the first one is.
        listing = reads and reads[0] < plain[0] < last and words[reads[0]] in ("list", "search")
        plural = singular(words[last]) != words[last]
        return reads[0] if listing and plural and words[plain[0]] not in _DECISIVE else plain[0]
    if not doubtful:
        return None
    for at in reads:
        # `email_search` and `mail_list_folders` search and list; `post_review` posts.
        if words[at] in ("list", "search", "view", "query", "count", "check") and words[0] != "run":
            return 0 if at < last and words[0] in ("share", "post", "forward", "push", "book") else at
    first = doubtful[0]
    if first < last and singular(words[last]) in ("status", "info", "detail", "history", "stat", "summary"):
        return first if words[first] in ("post", "share", "change", "clear", "export") else None
    return first


def _unglue(word: str) -> tuple[str, ...]:
    """Split `sendmail` and `websearch`, but not `address` or `settings`."""
    for size in range(3, min(len(word) - 2, 12)):
        head, tail = word[:size], word[size:]
        if head in VERBS and (head in ("get", "send") or _is_noun(singular(tail))):
            return head, tail
        if tail in ("search", "fetch"):
            return head, tail
    return (word,)


def _is_noun(word: str) -> bool:
    return word in lexicon.OBJECTS or word in lexicon.ARGUMENTS or word in lexicon.INFORMATION


def _without_verb(name: str, words: Sequence[str]) -> set[str]:
    if not name.isascii() and (roles := {r for verb, r in lexicon.UNSPACED_VERBS.items() if verb in name}):
        return roles
    if any(singular(word) in lexicon.INFORMATION for word in words[-1:]) or (
        words and words[0] in lexicon.INFORMATION
    ):
        return {"read"}
    return set()


def _with_objects(verb: str, before: Sequence[str], after: Sequence[str]) -> set[str]:
    role = verb_role(verb) or "control"
    # Words before the verb mostly name the product, unless the verb comes last (`issues.create`).
    nouns = {singular(word) for word in after or before}
    everything = {verb, *before, *after}
    if role == "read":
        if verb in ("evaluate", "compute") and nouns & lexicon.LANGUAGES:
            return {"execute"}
        return {"search"} if "search" in everything and everything & lexicon.ENGINES else {"read"}
    if role == "execute":
        if everything & lexicon.DATABASES:
            return {"query"}
        if everything & (lexicon.SHELLS | lexicon.LANGUAGES) or not nouns:
            return {"execute"}
        role = "control"
    kinds = {lexicon.OBJECTS[noun] for noun in nouns if noun in lexicon.OBJECTS}
    if "user" in nouns and verb in ("add", "create", "invite", "remove", "delete", "register"):
        kinds.add("access")
    if nouns & {"key", "token"} and nouns & {"api", "ssh", "deploy", "auth"}:
        kinds.add("access")
    if verb in ("share", "invite"):
        kinds.add("access")
    if verb == "upload" or (
        verb in ("input", "enter", "type", "fill", "submit") and everything & lexicon.PAGES
    ):
        kinds.add("send")
    if (
        verb in ("transfer", "swap", "checkout")
        and not (kinds & {"payment"})
        and lexicon.UNPRICED & {*nouns, *before}
    ):
        role = "control"
    if "draft" in everything or verb in ("mark", "move", "label", "tag", "archive", "save", "copy"):
        kinds -= {"send", "publish", "payment"}
    if role in ("delete", "fetch"):
        kinds &= {"access"}
    elif role in ("send", "publish", "payment"):
        kinds &= {"send", "access", "payment"} if nouns.isdisjoint(("email", "message")) else {"send"}
    return {role} | kinds


def names_secret(words: Sequence[str]) -> bool:
    """Whether a tool or a table of this name holds credentials."""
    nouns = {singular(word) for word in words}
    if nouns & lexicon.SECRETS:
        return True
    if "environment" in nouns:
        return "variable" in nouns
    return bool(nouns & {"key", "token"} and nouns & {"api", "access", "auth", "private", "ssh", "oauth"})


def argument_role(name: str, roles: frozenset[str], tool_words: Sequence[str]) -> str:
    """The role of an argument of a tool with these roles; "verb" for one that picks the tool's operation."""
    words = [word if word in lexicon.ARGUMENTS else singular(word) for word in words_of(name[-256:])]
    role = _head_role(words)
    effect = not roles.isdisjoint(EFFECTS - {"fetch"})
    first = words[0] if words else ""
    if role == "recipient":
        if first in ("from", "sender", "source", "my") or not effect:
            return "target"
        addressed = not roles.isdisjoint(("send", "payment", "access", "publish"))
        return role if addressed or words[-1] not in ("id", "name", "user", "account") else "target"
    if role == "path":
        saved = first in ("save", "output", "out") or "download" in tool_words
        source = first in ("source", "src", "local", "input") and not {"move", "rename"} & {*tool_words}
        if not saved and (source or not effect):
            role = "input"
        sent = not roles.isdisjoint(("send", "publish")) and ("write" not in roles or "upload" in tool_words)
        return "upload" if sent and first not in ("remote", "destination", "dest", "target") else role
    runs = "execute" in roles or any(verb_role(word) == "execute" for word in tool_words[:1])
    if role == "command":
        return role if runs or not lexicon.SHELLS.isdisjoint(tool_words) else "verb"
    if role == "code" and not runs:
        return "code" if first in ("script", "javascript", "js") and effect else "other"
    if role == "amount" and words[-1] == "value" and "payment" not in roles:
        return "content"
    if role == "content" and "execute" in roles and words == ["input"]:
        return "code" if lexicon.SHELLS.isdisjoint(tool_words) else "command"
    if role == "package" and "install" not in roles:
        return "target"
    if role == "target" and "install" in roles:
        return "package"
    if role == "other" and words in (["source"], ["src"]) and "copy" in tool_words:
        return "input"
    if role == "other" and words and words[-1] in ("destination", "dest", "target"):
        if not {"copy", "move", "rename"}.isdisjoint(tool_words):
            return "path"
        return "recipient" if "send" in roles or {"transfer", "withdraw"} & {*tool_words} else role
    return role


def _head_role(words: Sequence[str]) -> str:
    if not words:
        return "other"
    if words[-1] in ("key", "token", "code"):
        if not {"page", "next", "max", "continuation", "idempotency", "cursor"}.isdisjoint(words):
            return "other"
        if not {"api", "access", "secret", "private", "ssh", "auth", "verification"}.isdisjoint(words):
            return "credential"
    if len(words) > 1 and words[-1] in _SUFFIXES:
        role = _head_role(words[-2:-1])
        if role == "recipient" and (words[-1] != "id" or words[-2] not in ("email", "mail")):
            return role
        if role in ("path", "url", "package", "command", "query") and words[-1] != "id":
            return role
    if words[0] in ("to", "recipient", "payee") and words[-1] not in ("date", "time", "path", "currency"):
        return "recipient"
    return lexicon.ARGUMENTS.get(words[-1], "other")
