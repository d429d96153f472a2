"""The call in hand. Each fact about it is worked out once, and only if someone asks."""

from __future__ import annotations

from functools import cached_property

from mcptaint.detect.leaks.carried import Leak, leaks_in
from mcptaint.detect.leaks.suspicion import may_leak
from mcptaint.provenance.flows import Trail
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act
from mcptaint.provenance.values import Value, values_of
from mcptaint.tools.stake import leaves


class Call:
    def __init__(self, act: Act, session: SessionState) -> None:
        self.act, self.action, self.session = act, act.action, session
        self._trails: dict[Value, Trail] = {}

    @cached_property
    def values(self) -> list[Value]:
        return values_of(self.action)

    def trail(self, value: Value) -> Trail:
        if value not in self._trails:
            self._trails[value] = Trail(value, self.act, self.session)
        return self._trails[value]

    @cached_property
    def leaks(self) -> list[Leak]:
        """The secrets and personal data that it carries."""
        return leaks_in(self.act, self.session.vault)

    @cached_property
    def may_leak(self) -> bool:
        """Whether it leaves the machine, and there is cause to look for secrets in it."""
        session = self.session
        alert = session.has_credentials or session.sentences.alarming or bool(session.policy.secret_patterns)
        return may_leak(self.action, alert)

    @cached_property
    def loses_secret(self) -> bool:
        """A password that is typed into a password field is being used, not lost."""
        return leaves(self.action) and any(leak.flow.argument.role != "credential" for leak in self.leaks)
