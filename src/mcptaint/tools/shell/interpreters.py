"""Programs that run other programs: wrappers, shells and interpreters."""

from __future__ import annotations

from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import DOWNLOAD
from mcptaint.tools.hosts import URL
from mcptaint.tools.paths import is_credentials_path, is_persistence_path
from mcptaint.tools.shell.reading import (
    DECODED,
    ENVIRONMENT,
    SOCKET,
    Data,
    Program,
    Reading,
    Run,
    merged,
)

_WRAPPER_OPTIONS = {
    "sudo": ("-u", "-g"),
    "env": ("-u", "-C"),
    "xargs": ("-I", "-n", "-P", "-L", "-d"),
    "timeout": ("-s", "-k"),
    "nice": ("-n",),
    "watch": ("-n",),
    "wsl": ("-d", "-u", "--cd"),
}
_CONNECTS = pattern(
    r"urlopen|urlretrieve|requests\.|httpx|http\.client|fetch\(|axios|https?['\"]?\)?\.(?:get|request)|Net::HTTP"
    r"|LWP|file_get_contents|[dD]ownload(?:String|File)|Upload(?:String|File)|sendBeacon|XMLHttpRequest"
)
_POSTS = pattern(r"(?i)\.(?:post|put)\(|\bdata ?=|\bbody ?:|upload|sendBeacon")
_EVALUATES = pattern(r"(?<![\w.])(?:exec|eval)\s*\(|\bsystem\s*\(|execSync")
_DECODES = pattern(r"b64decode|atob\(|fromhex|base64_decode|['\"]base64['\"]|decode64")
_WHOLE_ENVIRONMENT = pattern(r"(?:os\.environ|process\.env)(?![.\[\w])")
_NAMED_VARIABLE = pattern(r"""(?:environ\[|environ\.get\(|getenv\(|process\.env[.\[])['"]?(\w+)""")
_STRING = pattern(r"""['"]([^\s'"]{3,200}+)(?=['"])""")
_SHELLS_OUT = pattern(
    r"""\b(?:system|popen|run|call|check_output|exec|execSync)\(\s*+f?(?:"([^"\n]++)"|'([^'\n]++)')"""
)
_DESTROYS = pattern(r"rmtree\(|os\.(?:remove|unlink)\(|\.unlink\(|(?:rm|unlink)Sync\(")
_WRITES = pattern(r"""['"][wa]b?['"]|write_text|(?:write|append)File""")


def _wrapper(reading: Reading, run: Run) -> Data:
    words, valued, at = run.arguments, _WRAPPER_OPTIONS.get(run.name, ()), 0
    while at < len(words) and (words[at][:1] == "-" or words[at][:1].isdigit()):
        at += 2 if words[at] in valued else 1
    if run.name == "command" and at:
        return ()
    if run.name == "env" and at >= len(words):
        reading.credentials = True
        return (ENVIRONMENT,)
    if run.name in ("sudo", "doas"):
        reading.does("execute", *words[at : at + 2])
    if run.name == "xargs":
        run.inlined = merged(run.inlined, run.piped)
    return reading.nested(words[at:], run)


def _inline(run: Run, flags: tuple[str, ...]) -> int:
    """Where the program's text starts among the arguments, or 0."""
    for at, word in enumerate(run.arguments[:8], 1):
        if word.lower() in flags or ("-c" in flags and word[:1] == "-" and word[-1] == "c" and len(word) < 6):
            return at
    return 0


def _script_file(reading: Reading, run: Run) -> Data:
    """An interpreter that is given a file, or reads standard input."""
    operands = [word for word in run.arguments if word == "-" or word[:1] != "-"]
    if run.arguments in (["--version"], ["-V"], ["-v"]):
        return ()
    reading.does("execute", run.name)
    if not operands or operands[0] in ("-", "/dev/stdin") or "-s" in run.arguments:
        reading.executes(run.piped + (() if operands else run.inlined))
    elif operands[0].startswith("<("):
        reading.executes(run.inlined)
    elif "://" in operands[0] and reading.contacts(operands[0], run.name):
        reading.executes((DOWNLOAD,))
    else:
        known = reading.credentials  # sourcing `.env` prints nothing
        reading.executes(reading.reads(operands[:1]))
        reading.credentials = known
        reading.ran.append(operands[0])
    return run.piped


def _shell(reading: Reading, run: Run) -> Data:
    powershell = run.name in ("pwsh", "powershell")
    if powershell and (at := _inline(run, ("-e", "-ec", "-enc", "-encodedcommand"))):
        reading.executes((DECODED,))
        return ()
    if at := _inline(run, ("-c", "-command", "/c", "//c")):
        words = run.arguments[at:] if powershell or run.name == "cmd" else run.arguments[at : at + 1]
        return _evaluate(reading, Run(run.name, words, run.piped, run.inlined, ""))
    if run.name in (".", "source") and run.arguments[:1] and run.arguments[0].endswith("/activate"):
        return ()
    if "-i" in run.arguments and run.piped and not run.text:
        run.piped += (SOCKET,)  # an interactive shell that is fed by a pipe
    if run.text and all(word[:1] == "-" for word in run.arguments):
        reading.executes(run.piped)
        return reading.script(run.text, powershell=powershell)
    return _script_file(reading, run)


def _evaluate(reading: Reading, run: Run) -> Data:
    text = " ".join(run.arguments)
    if not text or text.startswith(("$", "`")):
        reading.does("execute", run.name)
        reading.executes(run.inlined if text else run.piped + run.inlined)
    if "downloadstring" in text.lower():
        reading.executes((DOWNLOAD,))
    return reading.script(text, run.piped, powershell=run.name in ("pwsh", "powershell"))


def _interpreter(reading: Reading, run: Run) -> Data:
    if run.arguments[:1] == ["-m"]:
        return reading.nested(run.arguments[1:], run)
    flags = ("-c",) if run.name.startswith("py") else ("-e", "-p", "-r", "--eval", "eval", "-pe", "-ne")
    at = _inline(run, flags)
    code = "".join(run.arguments[at : at + 1]) if at else run.text
    if not code:
        return _script_file(reading, run)
    reading.does("execute", run.name)
    reading.add("code", (code,))
    if not at:
        reading.executes(run.piped)
    return read_code(reading, code, run.piped + run.inlined)


def read_code(reading: Reading, code: str, data: Data) -> Data:
    """Look for the few things that matter in a program of any language: the network, secrets and `eval`."""
    strings = _STRING.findall(code)
    data += reading.reads(
        text for text in strings if ("/" in text or "." in text[:1]) and is_credentials_path(text)
    )
    if _WRITES.search(code):
        for path in filter(is_persistence_path, strings):
            reading.writes(path)
    if "env" in code:
        data += (ENVIRONMENT,) * bool(_WHOLE_ENVIRONMENT.search(code))
    if "://" in code and _CONNECTS.search(code):
        role = "send" if _POSTS.search(code) else "fetch"
        if outside := [url for url in URL.findall(code) if reading.contacts(url, role, role=role)]:
            reading.sends(data, outside[0])
            reading.sends(merged("$" + name for name in _NAMED_VARIABLE.findall(code)), expected=True)
            data += (DOWNLOAD,)
    if (
        "ocket" in code
        and "connect" in code.lower()
        and any(w in code for w in ("dup2", "pty.", "/bin/sh", "/bin/bash"))
    ):
        reading.executes((SOCKET,))
    for double, single in _SHELLS_OUT.findall(code):
        if (command := double or single).partition(" ")[0] in reading.programs:
            reading.script(command)
    if _DESTROYS.search(code):
        reading.does("delete", "delete", "file")
    if _EVALUATES.search(code):
        reading.executes(data + (DECODED,) * bool(_DECODES.search(code)))
    return data


PROGRAMS: dict[str, Program] = {
    "sudo doas env xargs timeout nice nohup setsid stdbuf command builtin exec watch wsl busybox": _wrapper,
    "sh bash zsh dash ksh fish pwsh powershell cmd source .": _shell,
    "eval iex invoke-expression": _evaluate,
    "python python3 py node nodejs deno ruby perl php lua osascript tsx": _interpreter,
    "start-process": _script_file,
}
