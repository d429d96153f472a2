"""A scan as the command line chose it, for `scan` and `audit`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

from mcptaint.cli.progress import Progress
from mcptaint.config.settings import Config
from mcptaint.reports import Report
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule
from mcptaint.scanning.result import ScanResult
from mcptaint.scanning.scan import scan


def scanned(
    paths: Sequence[str], args: argparse.Namespace, config: Config, rules: Sequence[Rule], **more: Any
) -> ScanResult:
    """`more` are further arguments of `scan`."""
    with Progress() as progress:
        return scan(
            paths,
            rules=rules,
            policy=config.policy,
            prompt=args.prompt,
            merge=args.merge,
            exclude=config.exclude,
            since=args.since,
            until=args.until,
            jobs=args.jobs,
            progress=progress.show,
            **more,
        )


def report_on(result: ScanResult, args: argparse.Namespace, rules: Sequence[Rule]) -> Report:
    left_out = [rule.id for rule in DEFAULT_RULES if rule not in rules]
    return Report(result, rules, left_out=left_out, verbose=args.verbose)
