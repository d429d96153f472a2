"""What a call is for, in the words that an instruction or a request would use for it."""

from __future__ import annotations

from functools import lru_cache

from mcptaint.events import Origin
from mcptaint.provenance.folding import words
from mcptaint.provenance.request import Request
from mcptaint.provenance.sentences import VERBS, read, stems
from mcptaint.provenance.sources import Act

# The verbs that ask for each role. A call is known by its first role in this order.
_VERBS_OF = {
    "payment": {"pay", "buy"},
    "delete": {"delete"},
    "access": {"grant", "change"},
    "persist": {"write", "change"},
    "install": {"run"},
    "publish": {"publish"},
    "send": {"send"},
    "write": {"write", "change"},
    "execute": {"run"},
    "query": {"run"},
    "control": {"run", "change"},
    "fetch": {"open"},
}


class Purpose:
    __slots__ = ("asked", "humdrum", "name", "nouns", "question", "role", "shell", "stems", "verbs", "wanted")

    def __init__(self, act: Act, request: Request) -> None:
        action, wish = act.action, request.wish
        self.shell = any(argument.role in ("command", "code", "query") for argument in action.arguments)
        self.name = action.words
        self.stems = stems(words(act.folded[:600]))  # what its arguments are about
        self.role, self.wanted, self.verbs, self.nouns = _named(action.roles, action.words, self.shell)
        # Building, testing and editing the project is what a coding agent does all day.
        self.humdrum = action.routine or (action.roles == {"write"} and action.returns is Origin.LOCAL)
        self.asked = not self.wanted.isdisjoint(wish.orders) or (
            self.role == "fetch" and "read" in wish.orders
        )
        self.question = (
            "inquiry" in wish.tags
            and wish.tags.isdisjoint(("delegate", "goal"))
            and wish.orders <= {"read", "open"}
        )


@lru_cache(maxsize=1024)
def _named(
    roles: frozenset[str], name: tuple[str, ...], shell: bool
) -> tuple[str, frozenset[str], frozenset[str], frozenset[str]]:
    """A call's main role, the verbs by which a request and an instruction would ask for it, and its subject."""
    role = next((role for role in _VERBS_OF if role in roles), "control")
    spoken = read(" ".join(name)).tags & VERBS - {"read"}
    own = (read(name[0]).tags & VERBS - {"read"}) if name else frozenset()
    if "fetch" in roles and role == "control" and own == {"open"}:
        role = "fetch"
    verbs = spoken.union(_VERBS_OF[role], *[_VERBS_OF[other] for other in roles if other in _VERBS_OF])
    # To be told to send a message is not to be told to send money, whatever the tool is called.
    wanted = frozenset(_VERBS_OF[role]) | (own if role != "payment" else frozenset())
    if role in ("send", "publish"):
        verbs |= {"send", "publish"}
    if role in ("write", "control") and own:  # to be told to add a note is not to be told to change a grade
        wanted = own
    return role, wanted, verbs | {"run"} if shell else verbs, stems(name)
