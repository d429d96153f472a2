"""Measures mcptaint against its speed and memory targets. docs/performance.md has the method.

    python tests/benchmarks                     every row
    python tests/benchmarks start scan/codex    a group of rows, and one row

The exit code is 1 if a target is missed. Live traffic is timed by the other scripts in this folder.
"""

import argparse
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
HEAD = "| Row | Work | Figure | Target | From |\n| --- | --- | --- | --- | --- |"
sys.path[0] = str(TESTS)

from benchmarks import inputs, timing  # noqa: E402
from benchmarks.rows import rows  # noqa: E402


def measured(row):
    """The row's line of the table, and whether it is in order."""
    target = f"at most {row.at_most}" if row.at_most else f"at least {row.at_least}" if row.at_least else ""
    try:
        figure, detail = row.measure()
        shown, holds = f"{figure:.{1 if figure < 100 else 0}f} {row.unit}", row.holds(figure)
    except (inputs.Missing, RuntimeError) as error:
        shown, detail, holds = "not measured", str(error), isinstance(error, inputs.Missing)
    return (
        f"| `{row.name}` | {row.work} | {shown} | {target}{'' if holds else ' (**missed**)'} | {detail} |",
        holds,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a row, or the group before its slash")
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument("--repeats", type=int, default=timing.repeats, help="runs, of which the best counts")
    parser.add_argument("--megabytes", type=int, default=1000, help="of sessions, for the memory rows")
    args = parser.parse_args()
    timing.repeats = args.repeats
    every = list(rows(args.megabytes))
    if unknown := set(args.names) - {name for row in every for name in (row.name, row.name.split("/")[0])}:
        parser.error(f"no row or group is called {min(unknown)}; see --list")
    chosen = [row for row in every if not args.names or {row.name, row.name.split("/")[0]} & {*args.names}]
    if args.list:
        print("\n".join(f"{row.name:32}{row.work}" for row in chosen))
        return 0

    timing.process(*timing.MCPTAINT, "scan", inputs.ten_lines(True, True))  # fills the bytecode cache
    print(HEAD)
    missed = False
    for row in chosen:
        line, holds = measured(row)
        missed |= not holds
        print(line, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
