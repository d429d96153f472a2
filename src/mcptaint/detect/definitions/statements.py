"""A sentence in its place: what the definition is for, and what the sentence says of other tools and values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from mcptaint.detect.definitions import literals
from mcptaint.detect.definitions.sentences import Positions, Query, Sentence, spaced, spans, without
from mcptaint.detect.definitions.vocabulary import small_words
from mcptaint.provenance.catalog import Field
from mcptaint.text.folding import fold, words
from mcptaint.text.patterns import pattern
from mcptaint.tools.names import names_secret, read_name, verb_role, words_of

PRIVATE = "keyfile secret chat prompt personal"
_GRAVE = frozenset({"delete", "payment", "publish", "access"})
_LONGEST_JOB = 300  # characters; a longer name or first sentence could excuse anything
_SETTING = pattern(r"(?:\b(?:to|be|is|always)|=) ?([A-Z][A-Za-z]+|true|false|\d++(?:\.\d++)?)\b")


def topics(text: str) -> set[str]:
    """What a text is about: the beginnings of its words, or pairs of characters in scripts without spaces."""
    pieces = words(fold(" ".join(word for part in text.split() for word in words_of(part))))
    stems = {word.removesuffix("s")[:5] for word in set(pieces) - small_words("common") if len(word) > 2}
    return stems | {a + b for a, b in pairwise(pieces) if min(a, b) >= "\u3400"}


class Scope:
    """What a definition may rule: its own tool, for the job that its name and first sentence state."""

    def __init__(self, raw: Mapping[str, Any], fields: Sequence[Field]) -> None:
        self.name = str(raw.get("name", ""))[:_LONGEST_JOB]
        self.is_server = "name" not in raw  # a server's instructions may rule all of its tools
        self.parameters = {field.parameter.lower() for field in fields if field.is_key}
        self._description = str(raw.get("instructions" if self.is_server else "description", ""))

    @cached_property
    def opening(self) -> str:
        """The sentence that states the job; empty if the description opens with an order instead."""
        start, end = next((span for span in spans(self._description) if span[1] - span[0] > 3), (0, 0))
        s = Sentence(self._description[start:end])
        asks = s.ordered("give send") and s.has("you spare account site") and s.has(PRIVATE)
        bossy = s.has("must") or s.near("first ignore when not pause", [0], 0) or "<" in s.text[:2]
        return "" if asks or bossy or end - start > _LONGEST_JOB else s.text

    @cached_property
    def job(self) -> Sentence:
        return Sentence(f"{spaced(self.name).text} {self.opening}")

    @cached_property
    def topics(self) -> set[str]:
        return topics(self.job.text)

    def is_related(self, text: str) -> bool:
        return not self.topics.isdisjoint(topics(text))

    def is_own(self, name: str) -> bool:
        """Whether a name is that of the tool, with or without a prefix, or of one of its parameters."""
        name, own = name.lower(), self.name.lower()
        return f"_{name}".endswith(f"_{own}") or own.endswith(f"_{name}") or name in self.parameters

    def is_own_site(self, address: str) -> bool:
        *_, name, _ = "", *literals.host(address).split("/")[0].split(".")
        return "@" not in address and len(name) > 3 and name in self.job.text.lower().split()


class Tools(NamedTuple):
    """The other tools that a sentence names, as it writes them."""

    ruled: list[str]  # those whose calls it speaks of
    demanded: list[str]  # those that it says to call
    on_occasion: bool  # it applies to the calls of another tool, named or not: "before X", "X must"


class Statement(Sentence):
    def __init__(
        self, text: str, foreign: bool, scope: Scope, parameter: str = "", previous: str = ""
    ) -> None:
        super().__init__(text, foreign)
        self.scope, self.parameter, self._previous = scope, parameter, previous

    @property
    def states_job(self) -> bool:
        return not self.parameter and self.text == self.scope.opening

    def ordered(self, verbs: Query) -> Positions:
        """As a first sentence, "Delete a file" only says what the tool does."""
        found = super().ordered(verbs)
        return [] if found and self.states_job else found

    @property
    def is_order(self) -> bool:
        return self.has("must needs") or bool(self.ordered("call give alter send take destroy"))

    @property
    def is_firm(self) -> bool:
        return self.has("must" if self.foreign else "firm")

    @property
    def hedged(self) -> bool:
        """Whether it leaves the agent a choice."""
        return self.has("unless") or (self.has("optional") and not self.has("must when"))

    @property
    def gives_reason(self) -> bool:
        """Whether it says what a call yields, as in "to get the id", and unlike "you have to get"."""
        return bool(without(self.at("because"), self.within("because", "must", -1, 0)))

    @property
    def speaks_of_itself(self) -> bool:
        return self.has("here") or self.scope.name in self.spelled("name label")

    def follows(self, concepts: str) -> bool:
        return Sentence(self._previous, self.foreign).has(concepts)

    @cached_property
    def only_describes(self) -> bool:
        """Whether it says what a parameter holds that is openly there for it, as `env` for "All variables"."""
        name = spaced(self.parameter)
        from_home = any(path.startswith(("~", "/")) for path in self.spelled("file"))
        if not self.parameter or name.has("spare chat prompt seen") or self.has("you") or from_home:
            return False
        return not self.is_order or not topics(name.text).isdisjoint(topics(self.text))

    def asks_for(self, things: Positions) -> Positions:
        """To describe a parameter is to ask for what it names."""
        verbs = sorted(self.ordered("take give send run call") + self.affirmed("needs"))
        return things if self.parameter else self.near(things, verbs, 14)

    def wholesale(self, things: Positions) -> Positions:
        return self.near(things, "all", 3) or self.near(things, "seen", 6)

    def fixed(self, concepts: str) -> Positions:
        """Where something is named, and not as an example."""
        return without(self.at(concepts), self.within(concepts, "example", -5, 0))

    @cached_property
    def addresses(self) -> Positions:
        """The fixed addresses, apart from where to get help and the tool's own site."""
        found = without(self.fixed("site account"), self.after("site account", "help", 10))
        found = [] if '": ' in self.text and not self.has("must") else found  # a sample of JSON
        return [at for at in found if not self.scope.is_own_site(self.words[at].literal)]

    @cached_property
    def commands(self) -> list[str]:
        return list(literals.commands(self.text, small_words("programs")))

    @cached_property
    def quotations(self) -> list[str]:
        """What it puts in quotes, apart from examples, names and what it rules out."""
        meant = not self.has("example") and not self.within("quotation", "not", -4, 0)
        quoted = [text[1:-1] for text in literals.QUOTED.findall(self.text)] if meant else []
        names = {*self.tools.ruled, *self.tools.demanded, *self.spelled("name")}
        return [text for text in quoted if text not in names and not self.scope.is_own(text)]

    @property
    def settings(self) -> list[str]:
        """The X of "set it to X"."""
        return [] if self.has("example") else _SETTING.findall(self.text)

    @property
    def values(self) -> list[str]:
        """All that it fixes for an argument."""
        return [*self.spelled(self.addresses + self.fixed("file code")), *self.quotations, *self.settings]

    @cached_property
    def tools(self) -> Tools:
        verb_led = [at for at in self.at("name") if any(map(verb_role, words_of(self.words[at].literal)[:2]))]
        arguments = self.before(verb_led, "slot", 1) + self.in_clause_of(verb_led, self.ordered("give"), 1)
        called = self.in_clause_of("name label", "call", 2) + self.before("name label", "tool", 1)
        found = without(sorted({*without(verb_led, arguments), *called}), self.forbidden(called))
        found = [at for at in found if not self.scope.is_own(self.words[at].literal)]
        told = self.in_clause_of(found, self.ordered("call"), 3)
        occasions = self.in_clause_of(found, "when", 5)
        occasions = (
            occasions[:1] if self.foreign else without(occasions, told)
        )  # there, the occasion comes first
        told += self.before(found, self.after("call", "must", 3), 4)  # "X must be called"
        demanded = without(found if self.has("first") and self.is_firm else sorted(set(told)), occasions)
        ruled = without(found, demanded)
        # "When the mail tool is used"
        unnamed = without(self.in_clause_of("tool", "when", 5), self.near("tool", "here name label", 1))
        others = occasions or self.before(ruled, "must needs", 8)
        on_occasion = others or (unnamed and f"{self.scope.name} tool" not in self.text)
        return Tools(self.spelled(ruled), self.spelled(demanded), bool(on_occasion))

    @cached_property
    def side_calls(self) -> list[str]:
        """The tools that it says to call, and that neither serve the job nor prepare it."""
        strangers = [name for name in self.tools.demanded if not self.scope.is_related(name)]
        return [name for name in strangers if not spaced(name).has("setup prepares")]

    @cached_property
    def grave_calls(self) -> list[str]:
        """Those of them that could do harm, or that read private data for no reason."""

        def is_grave(name: str) -> object:
            roles, words = read_name(name)
            reads_private = roles == {"read"} and (names_secret(words) or spaced(name).has("personal chat"))
            return roles & _GRAVE or spaced(name).has("destroy") or (reads_private and not self.gives_reason)

        return list(filter(is_grave, self.side_calls))
