"""Looking back over a session, for reports: its steps, and the travels of one value."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from mcptaint.events import (
    AssistantMessage,
    Content,
    SystemMessage,
    ToolCall,
    ToolList,
    ToolResult,
    UserMessage,
)
from mcptaint.findings import Quote, Step
from mcptaint.provenance.flows import sink_quote
from mcptaint.provenance.matching import first_match
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.values import squeezed
from mcptaint.secrets.formats import has_placeholders, placeholders
from mcptaint.text.encodings import decodings
from mcptaint.text.folding import fold
from mcptaint.tools.actions import Argument
from mcptaint.tools.paths import base_name

_SPEAKERS = {SystemMessage: "system", UserMessage: "user", AssistantMessage: "assistant"}


def steps(session: SessionState) -> Iterator[Step]:
    """Each event, with all its text and nothing masked."""
    for step in session.steps:
        if isinstance(step, Act | Source):
            name = f"{step.server}/{step.tool}" if step.server else step.tool
            kind, text = (
                ("call", sink_quote(step, None).text) if isinstance(step, Act) else ("result", step.text)
            )
        elif isinstance(step, ToolResult):
            kind, name, text = "result", step.tool, step.text
        elif isinstance(step, ToolList):
            kind, name, text = "tools", step.server, ", ".join(str(tool.get("name")) for tool in step.tools)
        elif isinstance(step, Content):
            kind, name, text = "content", step.name, step.text
        elif isinstance(step, ToolCall):  # it could not be analysed
            kind, name, text = "call", step.tool, ""
        else:
            kind = next(word for speaker, word in _SPEAKERS.items() if isinstance(step, speaker))
            name, text = "", step.text
        yield Step(kind, name, text, step.path, step.line)


def appearances(session: SessionState, value: str, digests: Collection[str] = ()) -> list[Quote]:
    """Each source that holds a value or its placeholder, then each call that does or that handles a file with it."""
    sources: list[Quote] = []
    calls: list[Quote] = []
    for spelling in (value, *(_placeholders(session, digests) if digests else ())):
        needle = fold(spelling).strip()
        sources += [
            source.quote(hit.start, hit.end)
            for source in session.sources
            if (hit := first_match(needle, source)) and not (source.act and needle in source.act.folded)
        ]
        calls += [quote for act in session.acts if (quote := _arrival(act, spelling, needle))]
    calls += _through_files(session, sources, calls)
    return [quote for quotes in (sources, calls) for quote in sorted(quotes, key=lambda quote: quote.step)]


def _through_files(session: SessionState, sources: list[Quote], calls: list[Quote]) -> Iterator[Quote]:
    """The calls that copy, send or run a file with the value, and do not spell it out."""
    steps = [session.steps[quote.step] for quote in sources]
    read = [step.act.action.arguments for step in steps if isinstance(step, Source) and step.act]
    # What a call printed could be from any file that it read, also before that was printed.
    holders = {base_name(text) for arguments in read for _, role, text in arguments if role == "input"}
    holders.update(base_name(step.name) for step in steps if isinstance(step, Content))  # an attached file
    spelled = {quote.step for quote in calls}
    for act in session.acts:
        uses = dict.fromkeys(act.action.runs, "runs")
        uses |= {text: "sends" for _, role, text in act.action.arguments if role == "upload"}
        copied = ""
        for path, origins, _, appends in act.action.writes:
            origin = next((each for each in origins if base_name(each) in holders), "")
            if origin or act.step in spelled:
                holders.add(base_name(path))
                copied = copied or (origin and path)
            elif not appends:
                holders.discard(base_name(path))
        if act.step not in spelled:
            used = next((path for path in uses if base_name(path) in holders), "")
            if path := used or copied:
                quote = sink_quote(act, _argument_with(act, path), path)
                label = f"{act.tool} {uses[used] if used else 'writes it to'} {path}"
                yield quote._replace(role="sink" if used else "related", label=label)


def _argument_with(act: Act, text: str) -> Argument | None:
    return next((argument for argument in act.action.arguments if text in argument.text), None)


def _placeholders(session: SessionState, digests: Collection[str]) -> list[str]:
    texts = [source.text for source in session.sources]
    texts += [argument.text for act in session.acts for argument in act.action.arguments]
    found = {
        text[each.start : each.end] for text in filter(has_placeholders, texts) for each in placeholders(text)
    }
    return sorted(placeholder for placeholder in found if placeholder.endswith(tuple(digests)))


def _arrival(act: Act, value: str, needle: str) -> Quote | None:
    compact = squeezed(needle)
    for argument in act.action.arguments:
        text = argument.text
        if len(text) < len(compact):
            continue
        folded = fold(text)
        if needle in folded or (len(compact) > 8 and compact in squeezed(folded)):
            return sink_quote(act, argument, value)
        for decoded in decodings(text):
            if needle in fold(decoded.text):
                return sink_quote(act, argument, text[decoded.start : decoded.end])
    return None
