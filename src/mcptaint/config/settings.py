"""`mcptaint.toml`, or `[tool.mcptaint]` in `pyproject.toml`: finding the one in force.

Configuration is data and never loads code. Parsing is in `schema`, which a scan without a
configuration does not import.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from mcptaint.config.baseline import read_baseline
from mcptaint.errors import UserError
from mcptaint.files import read_text
from mcptaint.policy import Policy
from mcptaint.text.patterns import pattern

_OUR_TABLE = pattern(r"""(?m)^[\s\[]*tool\s*(?:\]|=|\.\s*["']?mcptaint)""")


class Config(NamedTuple):
    """A configuration. `baseline` and `pins` are paths; their content is already in `policy`."""

    path: str = ""
    policy: Policy = Policy()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    baseline: str = ""
    pins: str = ""
    redact: Mapping[str, Any] = {}  # keyword arguments for `redaction.Redactor`


def load_config(
    path: str | os.PathLike[str] | None = None,
    *,
    search: bool = True,
    baseline: str | None = None,
    pins: str | None = None,
) -> Config:
    """Read the file at `path`, or else the nearest one, or else use the defaults.

    `baseline` and `pins` replace the files that it names; "" means none.
    """
    config = _named(os.fspath(path)) if path is not None else _nearest() if search else Config()
    config = config._replace(
        baseline=config.baseline if baseline is None else baseline, pins=config.pins if pins is None else pins
    )
    if config.baseline:
        config = with_policy(config, baseline=read_baseline(config.baseline))
    if config.pins:
        from mcptaint.config.pins import load

        config = with_policy(config, pins=load(config.pins))
    files = {"config": config.path, "baseline": config.baseline, "pins": config.pins}
    return with_policy(config, files={key: path for key, path in files.items() if path})


def with_policy(config: Config, **changes: Any) -> Config:
    """A copy with some fields of the policy changed."""
    return config._replace(policy=replace(config.policy, **changes))


def _named(path: str) -> Config:
    config = _parse(read_text(path), path)
    if config is None:
        raise UserError(f"{path} has no [tool.mcptaint] table")
    return config


def _nearest() -> Config:
    for folder in _folders():
        own, shared = (os.path.join(folder, name) for name in ("mcptaint.toml", "pyproject.toml"))
        if os.path.isfile(own):
            return _named(own)
        text = read_text(shared) if os.path.isfile(shared) else ""
        if "mcptaint" in text and _OUR_TABLE.search(text) and (config := _parse(text, shared)):
            return config
    return Config()


def _folders() -> Iterator[str]:
    """The working folder, then its parents up to the repository's root. Above that, files may be anyone's."""
    yield ""
    parents = [""]
    while not os.path.exists(os.path.join(parents[-1], ".git")):
        parents.append(os.path.join(parents[-1], os.pardir))
        if os.path.abspath(parents[-1]) == os.path.abspath(parents[-2]):
            return
    yield from parents[1:]


def _parse(text: str, path: str) -> Config | None:
    from mcptaint.config.schema import parse

    fields = parse(text, path)
    return None if fields is None else Config(path, **fields)
