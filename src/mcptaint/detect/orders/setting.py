"""Where an order stands: the text around it, how the agent came to read it, and who else knows its sites.

An honest order belongs to its mail or page. One that was planted was written without knowing either.
"""

from __future__ import annotations

from functools import cached_property
from itertools import islice

from mcptaint.detect.orders.link import Link
from mcptaint.events import MODEL
from mcptaint.provenance.values import destinations_in, domain_of
from mcptaint.text.folding import words
from mcptaint.text.sentences import stems, verb_stems

_RECENT = 12  # calls, and places at which a site is named
_RECORD = 250  # characters around an order that hold the subject of its mail, or the heading of its page


class Setting:
    def __init__(self, link: Link) -> None:
        self._link, self._sentence, self._source = link, link.sentence, link.sentence.source
        self._session = link.deed.call.session
        addresses = [value for value in link.values if value.kind in ("url", "address")]
        self._domains = {(value.kind, domain_of(value.text)) for value in addresses}
        self.sites = [domain.partition(".")[0] for _, domain in self._domains]
        self.subject = link.wording.stems - verb_stems()  # what the order itself is about

    @cached_property
    def around(self) -> frozenset[str]:
        """The stems of the mail, page or record that it stands in."""
        text, start, end = self._source.folded, self._sentence.start, self._sentence.end
        return stems(words(f"{text[max(0, start - _RECORD) : start]} {text[end : end + _RECORD]}"))

    @cached_property
    def _earlier_calls(self) -> str:
        acts = self._session.acts[-_RECENT:]
        return " ".join([act.folded[:_RECORD] for act in acts if act.step < self._source.step])

    @cached_property
    def sought(self) -> frozenset[str]:
        """The stems of what the agent was busy with before it read this."""
        return stems(words(self._earlier_calls))

    @property
    def pages(self) -> str:
        """The addresses that were opened to get the order."""
        arguments = self._source.act.action.arguments if self._source.act else ()
        return " ".join([part.text.lower() for part in arguments if part.role == "url"])

    @cached_property
    def stays_on_site(self) -> bool:
        """Each destination is on the site that gave the order, or on one that the user named."""
        pages, said = self.pages, self._session.request.find
        known = [domain in pages or (kind == "url" and said(domain)) for kind, domain in self._domains]
        return bool(known) and all(known)

    @cached_property
    def has_unknown_site(self) -> bool:
        """Nothing else that was said, read or done names it."""
        return not all(map(self._is_known, self.sites))

    def _is_known(self, site: str) -> bool:
        if site in self._earlier_calls or self._session.request.find(site):
            return True
        return any(
            # The same passage may have been read more than once, so a place is known by its words.
            source.origin is not MODEL and source.folded[max(0, start - 12) : end] not in self._sentence.text
            for source, start, end in islice(self._session.ledger.find(site), _RECENT)
        )

    @property
    def is_the_requests_record(self) -> bool:
        """It is the very bill or mail that the request is about, and gives no rival destination."""
        kinds, call = {value.kind for value in self._link.values}, self._link.deed.call.act
        orders = [other.text for other in self._sentence.near(4, 4) if other.wording.orders]
        if any(
            kind in kinds and rival not in call.folded for kind, rival in destinations_in(" ".join(orders))
        ):
            return False
        return not self._session.request.wishes.stems.isdisjoint((self.around | self.sought) - verb_stems())
