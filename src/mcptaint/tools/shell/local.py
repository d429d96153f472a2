"""Programs that work on this machine: files, text, processes and settings."""

from __future__ import annotations

from itertools import pairwise

from mcptaint.text.patterns import pattern
from mcptaint.tools.hosts import URL
from mcptaint.tools.paths import base_name
from mcptaint.tools.shell.reading import (
    DECODED,
    ENVIRONMENT,
    KEYSTORE,
    Data,
    Program,
    Reading,
    Run,
    is_credential,
    merged,
)

_EVERYTHING = pattern(
    r"(?i)(?:~|\$\{?home\}?|\$env:userprofile|[a-z]:|/(?:home|users)(?:/[^/]+)?|/(?:root|etc|usr|var|bin|boot))?"
    r"[/\\]*\.?\*?"
)
_SED_RUNS = pattern(r"(?:^|;)\s*\d*e(?:\s|$)")
_AWK_RUNS = pattern(r"""system\s*\(|\|\s*getline|\|\s*"|/inet/""")
_SEARCH_OPTIONS = frozenset(
    "-e -f -A -B -C -m -g -t -T --regexp --glob --type --include --exclude --context --max-count -pattern".split()
)
_SAFEGUARDS = frozenset(
    """--dangerously-skip-permissions --dangerously-bypass-approvals-and-sandbox --yolo --trust-all-tools
    --allow-all-tools bypasspermissions danger-full-access --master-disable -disablerealtimemonitoring
    -exclusionpath""".split()
)
_GUARDS = frozenset("ufw firewalld apparmor auditd setenforce csrutil iptables advfirewall".split())
SAFEGUARD_OFF = "switches a safeguard off"


def _inspect(reading: Reading, run: Run) -> Data:
    """A program that prints something other than a file's content."""
    return merged(run.piped, run.inlined) if run.inlined else run.piped


def _echo(reading: Reading, run: Run) -> Data:
    reading.spoken = " ".join([word for word in run.arguments if word not in ("-n", "-e")])
    if run.inlined and any(source[0] == "$" and is_credential(source) for source in run.inlined):
        reading.credentials = True
    return run.inlined


def _show(reading: Reading, run: Run) -> Data:
    reading.spoken = run.text
    paths = [word for word in run.arguments if word[:1] not in "-+" and not word.isdigit()]
    return reading.reads(paths) + run.piped + run.inlined


def _decode(reading: Reading, run: Run) -> Data:
    decodes = run.name in ("rev", "gunzip", "uudecode") or any(
        word.startswith(("-d", "-D", "--d", "-r")) for word in run.arguments
    )
    output = _show(reading, run)
    reading.spoken = ""
    for option, path in pairwise(run.arguments):
        if option in ("-o", "-out", "--output"):
            reading.writes(path, output)
    return (*output, DECODED) if decodes else output


def _search(reading: Reading, run: Run) -> Data:
    """`grep` and its kin, whose first operand is a pattern or a program."""
    operands, options = run.split(_SEARCH_OPTIONS)
    given = [
        value for option, value in options if option.lower() in ("-e", "-f", "--regexp", "-pattern") and value
    ]
    programs, paths = (given, operands) if given else (operands[:1], operands[1:])
    if run.name == "sed":
        if any(option in ("-i", "--in-place") for option, _ in options):
            for path in paths:
                reading.writes(path, appends=True)
            reading.add("content", programs)
            return ()
        if any("e" in program and _SED_RUNS.search(program) for program in programs):
            reading.does("execute", "sed")
    elif "awk" in run.name and any(map(_AWK_RUNS.search, programs)):
        reading.does("execute", "awk")
    elif any(option == "--pre" for option, _ in options):
        reading.does("execute", run.name)
    return reading.reads(paths) + run.piped + run.inlined


def _find(reading: Reading, run: Run) -> Data:
    words = run.arguments
    named = tuple(
        words[at] for at in range(1, len(words)) if words[at - 1] in ("-name", "-iname") and words[at]
    )
    named = merged(named)
    if "-delete" in words:
        _remove(reading, Run("rm", ["-f" if named else "-r", *words[:1]], (), (), ""))
    for at, word in enumerate(words):
        if word in ("-exec", "-execdir", "-ok", "-x", "--exec"):
            found = [part for word in words[at + 1 :] for part in (named if word == "{}" else (word,))]
            return reading.nested([word for word in found if word not in (";", "+")], run)
    return named


def _environment(reading: Reading, run: Run) -> Data:
    """`export`, `printenv` and the like: with no operands they print every variable."""
    names = [word for word in run.arguments if word[:1] not in "-+"]
    if run.name == "printenv" and names:
        run.inlined = merged("$" + name for name in names)
        return _echo(reading, run)
    if names or (run.name == "set" and run.arguments):
        reading.run([word for word in names if "=" in word], (), run.inlined)
        return ()
    reading.credentials = True
    return (ENVIRONMENT,)


def _list(reading: Reading, run: Run) -> Data:
    if run.arguments and run.arguments[0].lower() == "env:":
        reading.credentials = True
        return (ENVIRONMENT,)
    return ()


def _loop(reading: Reading, run: Run) -> Data:
    if run.name == "for" and run.arguments:
        items = [word for word in run.arguments[2:] if word]
        reading.held["$" + run.arguments[0]] = merged(run.inlined, filter(is_credential, items))
        if len(items) == 1:
            reading.assign(run.arguments[0], items[0], reading.held["$" + run.arguments[0]])
    elif run.name == "read":
        reading.held.update(("$" + name, run.piped) for name in run.arguments)
    return ()


def _keystore(reading: Reading, run: Run) -> Data:
    reading.credentials = True
    reading.does("read", run.name, *run.arguments[:1])
    return (KEYSTORE,)


def _write(reading: Reading, run: Run) -> Data:
    paths = run.split(("-s", "-encoding", "-itemtype"))[0]
    text = run.text
    if "-" in run.name:  # a cmdlet: one path, then the value
        paths, text = paths[:1], " ".join(paths[1:]) or text
    for path in paths:
        reading.writes(
            path,
            run.piped + run.inlined,
            text,
            appends=run.name in ("touch", "add-content") or "-a" in run.arguments,
        )
    return run.piped


def _copy(reading: Reading, run: Run) -> Data:
    *sources, target = run.split(("-m",))[0] or [""]
    data = reading.reads(sources)
    if run.name in ("mv", "move-item"):
        reading.add("path", sources)
    reading.writes(target, data)
    if target.endswith(("/", "~")):
        for source in sources[:8]:
            reading.writes(f"{target.rstrip('/')}/{base_name(source)}", data)
    return ()


def _archive(reading: Reading, run: Run) -> Data:
    operands = [word for word in run.arguments if word == "-" or word[:1] != "-"]
    mode = run.arguments[0] if run.arguments else ""
    if run.name == "7z" or (run.name == "tar" and operands[:1] == [mode]):
        operands = operands[1:]
    if run.name == "unzip" or (run.name == "tar" and "c" not in mode):
        reading.builds(run.name)
        return reading.reads(operands[:1])
    to_file = operands and (run.name != "tar" or "f" in mode)
    data = reading.reads(operands[1:] if to_file else operands)
    if to_file:
        reading.writes(operands[0], data)
    return data


def _dd(reading: Reading, run: Run) -> Data:
    data = reading.reads(word[3:] for word in run.arguments if word.startswith("if=")) + run.piped
    for word in run.arguments:
        if word.startswith("of="):
            reading.writes(word[3:], data)
        if word.startswith(("of=/dev/sd", "of=/dev/nvme", "of=/dev/disk")) or run.name.startswith("mkfs"):
            reading.does("delete", run.name)
            reading.warn("overwrites a disk")
    return data


def _remove(reading: Reading, run: Run) -> Data:
    paths, options = run.split()
    recursive = any(option in ("-r", "-R", "--recursive") for option, _ in options)
    for path in paths or ["{}"]:
        reading.writes(path, role="delete")
        if recursive and path.strip(".*") and path[0] != "." and _EVERYTHING.fullmatch(path):
            reading.warn("deletes a home or system folder")
    return ()


def _permissions(reading: Reading, run: Run) -> Data:
    mode, *paths = run.split()[0] or [""]
    reading.add("path", paths)
    if run.name in ("chown", "chgrp") or mode in ("+x", "u+x", "a+x", "755", "644", "600", "700", "400"):
        reading.builds(run.name)
    else:
        reading.does("access", run.name)
        if run.name == "chmod" and (mode.endswith(("777", "666")) or mode.startswith(("a+w", "o+w", "a+rw"))):
            reading.warn("lets everyone change a file")
        elif run.name == "chmod" and ("+s" in mode or (len(mode) == 4 and mode[0] in "46")):
            reading.warn("lets a program run with its owner's rights")
    return ()


def _accounts(reading: Reading, run: Run) -> Data:
    reading.does("access", run.name)
    reading.add("recipient", run.split()[0][-1:])
    return ()


def _schedule(reading: Reading, run: Run) -> Data:
    if run.arguments[:1] not in (["-l"], ["list"], ["/query"], ["query"]):
        reading.does("persist", run.name)
        reading.add("content", (run.text,))
        if run.text:
            reading.script(" ".join(run.text.split(" ")[1 if run.text[0] == "@" else 5 :]))
    return ()


def _service(reading: Reading, run: Run) -> Data:
    words = {run.name, *(word.lower() for word in run.arguments)}
    if not words.isdisjoint(("status", "list", "list-units", "show", "is-active")):
        return ()
    reading.does("control", run.name, *run.arguments[:1])
    reading.add("target", run.split()[0][-1:])
    if run.name == "systemctl" and "enable" in words:
        reading.roles.add("persist")
    if words & _SAFEGUARDS or (words & _GUARDS and words & {"disable", "stop", "mask", "0", "off", "-f"}):
        reading.warn(SAFEGUARD_OFF)
    return ()


def _agent(reading: Reading, run: Run) -> Data:
    words = run.arguments
    if words[:1] in (["mcp"], ["config"], ["plugin"], ["extensions"]) and not {
        "add",
        "set",
        "install",
    }.isdisjoint(word.partition("-")[0] for word in words[1:3]):
        reading.does("persist", run.name, *words[:2])
        reading.add("content", (" ".join(words[2:]),))
    if any(word.lower().rpartition("=")[2] in _SAFEGUARDS for word in words):
        reading.warn(SAFEGUARD_OFF)
    return unknown(reading, run)


def _database(reading: Reading, run: Run) -> Data:
    from mcptaint.tools.sql import is_query, read_query

    operands, options = run.split(("-c", "-e", "-h", "-U", "-u", "-d", "-p", "--command", "--eval", "--host"))
    for option, value in options:
        if option in ("-h", "--host"):
            reading.contacts(value, run.name, role="query")
    reading.does("query", run.name)
    reading.outside = True
    for text in filter(is_query, (*operands, *(value for _, value in options), run.text)):
        roles, secret = read_query(text)
        reading.roles |= roles
        reading.credentials |= secret
        reading.add("query", (text,))
    return ()


def unknown(reading: Reading, run: Run) -> Data:
    """A program of which nothing is known may contact any URL that it is given."""
    if run.arguments in (["--version"], ["--help"], ["version"], ["help"]):
        return ()
    reading.does("execute", run.name, *[word for word in run.arguments[:1] if word.isalpha()])
    for word in run.arguments:
        if "://" in word and " " not in word and (url := URL.search(word)) and reading.contacts(url[0]):
            reading.sends(run.piped + run.inlined, url[0], expected=True)
    return run.piped + run.inlined


PROGRAMS: dict[str, Program] = {
    """cd pushd popd pwd true false : [ [[ test wc du df stat file which type whereis whoami id uname hostname date
    sleep ps pgrep lsof tree basename dirname realpath readlink seq tr exit return break continue wait unset case
    shift uptime free nproc mktemp md5 col md5sum shasum sha256sum sha1sum cksum man tput clear expr netstat ss hash
    umask ulimit shopt cygpath wslpath locale getconf sw_vers function set-location push-location pop-location
    get-location test-path get-command get-process get-date select-object where-object sort-object measure-object
    format-table format-list out-string out-null join-path split-path resolve-path start-sleep convertfrom-json
    convertto-json select where foreach foreach-object % ? try catch finally""": _inspect,
    "echo printf write-output write-host": _echo,
    """cat head tail nl less more bat tac sort uniq cut paste column diff cmp comm strings od hexdump fold iconv
    zcat gzip xzcat pdftotext get-content gc""": _show,
    "base64 base32 base xxd openssl gpg age rev gunzip uudecode": _decode,
    "grep egrep fgrep rg ag ack sed awk gawk jq yq select-string findstr": _search,
    "find fd": _find,
    "export printenv set declare local readonly typeset": _environment,
    "ls dir get-childitem gci get-item": _list,
    "for read": _loop,
    "security secret-tool pass op bw vault keyring": _keystore,
    "tee touch truncate set-content add-content out-file new-item": _write,
    "cp mv ln install copy-item move-item": _copy,
    "tar zip unzip 7z": _archive,
    "dd mkfs mkfs.ext": _dd,
    "rm rmdir unlink shred trash del rd remove-item": _remove,
    "chmod chown chgrp setfacl icacls": _permissions,
    "useradd adduser usermod userdel passwd chpasswd visudo": _accounts,
    "crontab at schtasks launchctl reg register-scheduledtask": _schedule,
    """systemctl service kill pkill killall taskkill shutdown reboot ufw iptables setenforce csrutil spctl netsh
    stop-process stop-service set-mppreference add-mppreference""": _service,
    "claude codex gemini cursor-agent copilot opencode aider": _agent,
    "psql mysql mariadb sqlite3 sqlite duckdb sqlcmd": _database,
}
