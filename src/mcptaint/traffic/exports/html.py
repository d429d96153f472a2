"""One page without a script. Log text is escaped, and the content security policy admits no request."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files

from mcptaint import __version__
from mcptaint.reports.html import csp_hash
from mcptaint.text.terminal import defuse, visible
from mcptaint.traffic.exports.sessions import ExportedSession

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src {hash}; base-uri 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcptaint export: {title}</title>
<style>{style}</style>
</head>
<body>
<h1><span class="brand">mcptaint</span> export</h1>
{sections}
<footer>mcptaint {version}. Words that start with "Redacted" stand for values that were removed.</footer>
</body>
</html>
"""
_STYLE = """
.row { border-top: 1px solid var(--line); font-size: 13px; }
.row summary { display: grid; grid-template-columns: 6.5rem 7.5rem 1fr 1fr; gap: .5rem; padding: .2rem .4rem; }
.row summary:hover { background: var(--page); }
.row b { color: var(--ink); }
.row pre { margin: 0; padding: .3rem .8rem .6rem; }
.row.error, .row.invalid { background: var(--red-wash); }
.row.warn { background: var(--amber-wash); }
.row.untimed summary { grid-template-columns: 0 7.5rem 1fr 1fr; }
@media (max-width: 40rem) { .row summary { display: flex; flex-wrap: wrap; } }
"""


def render(sessions: Sequence[ExportedSession]) -> str:
    style = files("mcptaint.reports").joinpath("page.css").read_text("utf-8") + _STYLE
    return _PAGE.format(
        hash=csp_hash(style),
        title=_text(sessions[0].id),
        style=style,
        sections="\n".join(line for session in sessions for line in _section(session)),
        version=__version__,
    )


def _section(session: ExportedSession) -> Iterator[str]:
    yield f"<section>\n<h2>{_text(session.id)}</h2>"
    yield f'<p class="facts">{"<br>".join(_text(f"{name}: {value}") for name, value in session.facts)}</p>'
    for row in session.rows:
        time, kind, title, outcome = map(_text, row.cells)
        shown = " open" if row.frame.signal or kind in ("user", "assistant", "stderr") else ""
        yield (
            f'<details class="row {row.frame.signal} {"" if time else "untimed"}"{shown}><summary>'
            f"<span>{time}</span><span>{kind}</span><b>{title}</b><span>{outcome}</span></summary>"
            f"<pre>{_text(row.body)}</pre></details>"
        )
    yield "</section>"


def _text(text: str) -> str:
    lines = (visible(line.removesuffix("\r").expandtabs(4)) for line in text.split("\n"))
    return defuse(escape("\n".join(lines)), "&#58;", "&#35;")
