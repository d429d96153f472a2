"""Commands, options and their values, in the completion language of each shell."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from shlex import quote
from typing import NamedTuple


class Values(NamedTuple):
    words: Sequence[str]
    files: bool


class Option(NamedTuple):
    flags: Sequence[str]
    summary: str
    values: Values | None  # None if it takes no value


class Command(NamedTuple):
    path: str  # such as "mcptaint gateway add"
    options: Sequence[Option]
    values: Values  # of all its positional arguments together
    subcommands: Mapping[str, str]  # each with its summary


# It keeps to what bash 3.2 has, which macOS ships; there, file names are offered wherever nothing else is.
_BASH = """\
_mcptaint() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} last=${{COMP_WORDS[COMP_CWORD-1]}} path=mcptaint i flags words files
  for ((i = 1; i < COMP_CWORD; i++)); do
    case "$path ${{COMP_WORDS[i]}}" in
      *" --") COMPREPLY=(); return ;;
      {paths}) path="$path ${{COMP_WORDS[i]}}" ;;
    esac
  done
  # Bash splits --format=json into three words.
  if [[ $word == = ]]; then word=; elif [[ $last == = ]]; then last=${{COMP_WORDS[COMP_CWORD-2]}}; fi
  case "$path/$last" in
{cases}
  esac
  if [[ $word == -* ]]; then words=$flags; fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
  [[ $files ]] || compopt +o default 2>/dev/null
  return 0
}}
complete -o default -F _mcptaint mcptaint"""

_FISH = """\
function __mcptaint_at
    set -l path mcptaint
    for word in (commandline -opc)[2..-1]
        if contains -- "$path $word" {paths}
            set path "$path $word"
        end
    end
    test "$path" = "$argv"
end
complete -c mcptaint -f"""


def bash(commands: Sequence[Command]) -> Iterator[str]:
    def case(patterns: str, values: Values, flags: str = "") -> str:
        words = quote(" ".join(values.words))
        return f"    {patterns}) words={words} files={'1' * values.files} flags={quote(flags)} ;;"

    cases = []
    for path, options, values, subcommands in commands:
        for option in options:
            if option.values:
                cases.append(case("|".join(quote(f"{path}/{flag}") for flag in option.flags), option.values))
        flags = " ".join(flag for option in options for flag in option.flags)
        cases.append(case(f"{quote(path)}/*", values._replace(words=[*subcommands, *values.words]), flags))
    yield _BASH.format(paths="|".join(quote(command.path) for command in commands), cases="\n".join(cases))


def zsh(commands: Sequence[Command]) -> Iterator[str]:
    def action(values: Values) -> str:
        words = f"({' '.join(values.words)})"
        if values.words and values.files:
            return f"_alternative {quote(f'words:value:{words}')} files:file:_files"
        return words if values.words else "_files" if values.files else '_guard "^-*" value'

    def escaped(text: str) -> str:
        return re.sub(r"[][\\:]", r"\\\g<0>", text)

    yield "#compdef mcptaint"
    for path, options, values, subcommands in commands:
        name = f"_{path.replace(' ', '_')}"
        yield f"{name}() {{\n  local curcontext=$curcontext state state_descr line\n  local -A opt_args"
        yield "  _arguments -C -S \\"
        for option in options:
            for flag in option.flags:
                joint = "" if not option.values else "=" if flag.startswith("--") else "+"
                value = f":value:{action(option.values)}" if option.values else ""
                yield f"    {quote(f'*{flag}{joint}[{escaped(option.summary)}]{value}')} \\"
        if not subcommands:
            yield f"    {quote(f'*:argument:{action(values)}')}\n}}"
            continue
        described = " ".join(quote(f"{word}:{summary}") for word, summary in subcommands.items())
        yield f"""\
    '1: :->command' '*:: :->rest' && return
  local -a subcommands=({described})
  case $state in
    command) _describe command subcommands ;;
    rest) (( $+functions[{name}_$words[1]] )) && {name}_$words[1] ;;
  esac
}}"""
    # Loaded from $fpath, this file is the body of the function. Otherwise it is sourced.
    yield 'if [[ $funcstack[1] == _mcptaint ]]; then _mcptaint "$@"; else compdef _mcptaint mcptaint; fi'


def fish(commands: Sequence[Command]) -> Iterator[str]:
    def quoted(text: str) -> str:
        return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"

    def offer(values: Values) -> str:
        return (" -F" if values.files else " -f") + (
            f" -a {quoted(' '.join(values.words))}" * bool(values.words)
        )

    yield _FISH.format(paths=" ".join(quoted(command.path) for command in commands))
    for path, options, values, subcommands in commands:
        start = f"complete -c mcptaint -n {quoted(f'__mcptaint_at {path}')}"
        for option in options:
            flags = (
                f" -l {flag[2:]}" if flag.startswith("--") else f" -s {flag[1:]}" for flag in option.flags
            )
            value = f" -r{offer(option.values)}" if option.values else ""
            yield f"{start}{''.join(flags)}{value} -d {quoted(option.summary)}"
        for word, summary in subcommands.items():
            yield f"{start} -a {word} -d {quoted(summary)}"
        if values.words or values.files:
            yield start + offer(values)


SCRIPTS = {"bash": bash, "zsh": zsh, "fish": fish}
