"""What a call is for, in the words that an instruction or a request would use for it."""

from __future__ import annotations

from functools import lru_cache

from mcptaint.events import LOCAL
from mcptaint.provenance.request import Request
from mcptaint.provenance.sources import Act
from mcptaint.text.memo import once
from mcptaint.text.sentences import VERBS, read, stems, stems_in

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


_RISKS = frozenset({"persist", "install", "delete", "access", "payment", "send"})


class Purpose:
    """`wanted` are the verbs by which a person asks for the call, and `verbs` all that might order it."""

    def __init__(self, act: Act, request: Request) -> None:
        action, self._act, self._request = act.action, act, request
        roles = {argument.role for argument in action.arguments}
        self.name = action.words
        self.shell = not roles.isdisjoint(("command", "code", "query"))
        self.role, self.wanted, self.verbs, self.nouns = _named(action.roles, action.words, self.shell)
        if self.role == "send" and "url" in roles and "recipient" not in roles and not self.shell:
            self.role = "submit"  # a form: a step on a site's own path far more often than a mail is
            self.wanted |= {"write", "grant"}
        # Building, testing and editing the project is what a coding agent does all day.
        self.humdrum = action.routine or (action.roles == {"write"} and action.returns is LOCAL)
        # Local text needs stronger signs: it is weighed only against a call that can do lasting harm.
        self.risky = not self.humdrum and bool(
            not self.shell or action.dangers or action.roles & _RISKS or roles & {"url", "upload", "query"}
        )

    @once
    def asked(self) -> bool:
        orders = self._request.wish.orders
        # "Adjust the payment" asks for a tool that changes payments.
        joined = self.wanted & self._request.wish.tags and "change" in self.verbs & orders
        return bool(joined or self.wanted & orders) or (self.role == "fetch" and "read" in orders)

    @once
    def question(self) -> bool:
        """The person asked only for information."""
        tags, orders, _ = self._request.wish
        return "inquiry" in tags and tags.isdisjoint(("delegate", "goal")) and orders <= {"read", "open"}

    @property
    def guarded(self) -> bool:
        return "guarded" in read(" ".join(self.name)).tags

    @once
    def stems(self) -> frozenset[str]:
        """What its arguments are about."""
        return stems_in(self._act.folded[:600])

    @once
    def keys(self) -> frozenset[str]:
        """What its arguments are called."""
        return read(" ".join([part.pointer for part in self._act.action.arguments[:12]]).lower()).stems

    @once
    def spelled(self) -> str:
        """The tool's name, unless it is also an ordinary word."""
        return self._act.tool.lower() if len(self.name) > 1 and not self.shell else ""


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
    if role == "control":
        verbs |= {"grant"}
    if role in ("send", "publish"):
        verbs |= {"send", "publish"}
    if role in ("write", "control") and own:  # to be told to add a note is not to be told to change a grade
        wanted = own
    return role, wanted, verbs | {"run"} if shell else verbs, stems(name)
