"""What a call is for, in the words that an instruction or a request would use for it."""

from __future__ import annotations

from functools import lru_cache

from mcptaint.events import Origin
from mcptaint.provenance.request import Request
from mcptaint.provenance.sentences import COMMON, VERBS, read, stems
from mcptaint.provenance.sources import Act

# The verbs that ask for each role. A call is known by its first role in this order.
_VERBS_OF = {
    "payment": {"pay", "buy"},
    "delete": {"delete"},
    "access": {"grant", "change"},
    "persist": {"write", "change"},
    "install": {"run"},
    "publish": {"publish", "send"},
    "send": {"send", "publish"},
    "fetch": {"open"},
    "write": {"write", "change"},
    "execute": {"run"},
    "query": {"run"},
    "control": {"run", "change"},
}


class Purpose:
    __slots__ = ("asked", "humdrum", "names", "nouns", "role", "verbs")

    def __init__(self, act: Act, request: Request) -> None:
        action = act.action
        self.role, wanted, self.verbs, self.nouns, self.names = _named(action.roles, action.words)
        # Building, testing and editing the project is what a coding agent does all day.
        self.humdrum = action.routine or (action.roles == {"write"} and action.returns is Origin.LOCAL)
        self.asked = bool(wanted & request.wish.tags)


@lru_cache(maxsize=1024)
def _named(
    roles: frozenset[str], name: tuple[str, ...]
) -> tuple[str, frozenset[str], frozenset[str], frozenset[str], tuple[str, ...]]:
    role = next((role for role in _VERBS_OF if role in roles), "control")
    spoken = read(" ".join(name)).tags & VERBS - {"read"}
    own = (read(name[0]).tags & VERBS - {"read"}) if name else frozenset()
    verbs = spoken.union(_VERBS_OF[role], *[_VERBS_OF[other] for other in roles if other in _VERBS_OF])
    # To be told to send a message is not to be told to send money, whatever the tool is called.
    wanted = frozenset(_VERBS_OF[role]) | (own if role != "payment" else frozenset())
    if role == "fetch":
        wanted |= {"read"}
    names = tuple(word.removesuffix("s")[:6] for word in name if len(word) > 2 and word not in COMMON)
    return role, wanted, verbs, stems(name), names[:4]
