"""What every HTML page shares: one file with one style sheet, a search field, and its state in the address.

Log text travels as JSON, and the scripts only ever make text nodes of it. The content security policy admits the
page's own script and style sheet, by hash, and no request at all.
"""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import Any

from mcptaint import __version__
from mcptaint.reports.json import dumps
from mcptaint.text.terminal import defuse, visible

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcptaint {heading}</title>
<style>{style}</style>
</head>
<body>
<header>
<h1><a href="#">mcptaint</a> <span class="{tone}">{heading}</span></h1>
{lines}
</header>
<div id="toolbar" role="search" hidden>
<input id="search" type="search" placeholder="Search (press /)" aria-label="Search" autocomplete="off">
<span id="menus"></span><span id="chips"></span><output id="count"></output>
</div>
<main tabindex="-1"></main>
<noscript>This page needs JavaScript. The text and JSON formats hold the same facts.</noscript>
<footer>mcptaint {version}. {footer}</footer>
<script id="data" type="application/json">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""
MASKED = "Secrets that were recognised are masked."


def document(
    scripts: Sequence[str],
    data: Any,
    heading: str,
    lines: Sequence[str] = (),
    tone: str = "",
    footer: str = MASKED,
) -> str:
    """A page on which `scripts` draw `data`. `tone` colours the heading: "alert" or "good"."""
    style, script = _source("style.css"), "\n".join(map(_source, ("shell.js", *scripts)))
    return _PAGE.format(
        policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        tone=_text(tone),
        heading=_text(heading),
        lines="\n".join(f"<p>{_text(line)}</p>" for line in lines),
        version=__version__,
        footer=_text(footer),
        data=dumps(data),
        style=style,
        script=script,
    )


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _text(text: str) -> str:
    return defuse(escape(visible(text)), "&#58;", "&#35;")
