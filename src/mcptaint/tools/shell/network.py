"""Programs that talk to other machines."""

from __future__ import annotations

from mcptaint.tools.actions import DOWNLOAD
from mcptaint.tools.lexicon import table
from mcptaint.tools.paths import base_name
from mcptaint.tools.shell.reading import SOCKET, Data, Program, Reading, Run, merged

_CURL = table(
    body="-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string",
    upload="-T --upload-file",
    output="-o --output",
    header="-H --header -A --user-agent -e --referer -b --cookie",
    login="-u --user --oauth2-bearer",
    method="-X --request",
    url="--url -x --proxy",
    other="""-m --max-time --connect-timeout --retry --retry-delay -w --write-out -c --cookie-jar -D --dump-header
    --cacert --cert --key -r --range --resolve --max-redirs -K --config --proto --limit-rate""",
)
_WGET = table(
    body="--post-data --body-data",
    upload="--post-file --body-file",
    output="-O --output-document",
    header="--header -U --user-agent",
    login="--user --password",
    method="--method",
    other="-o -P -t -T -i --tries --timeout",
)
_CMDLET = table(
    body="-body",
    upload="-infile",
    output="-outfile",
    header="-headers -useragent",
    method="-method",
    url="-uri",
    other="-contenttype -timeoutsec -erroraction",
)
_SSH_OPTIONS = frozenset("-i -p -P -o -l -F -J -L -R -D -e -b -c --exclude --include --rsh".split())


def _http(reading: Reading, run: Run) -> Data:
    known = _CURL if run.name == "curl" else _WGET if run.name == "wget" else _CMDLET
    urls, options = run.split(known)
    values: dict[str, list[str]] = {}
    for option, value in options:
        values.setdefault(known.get(option.lower() if known is _CMDLET else option, option), []).append(value)
    if run.name in ("http", "https", "xh"):
        if urls and urls[0].isupper():
            values["method"] = [urls.pop(0)]
        urls, values["body"] = urls[:1], urls[1:] + ["@-"] * bool(run.piped)
    urls += values.get("url", ())
    bodies, files = values.get("body", []), values.get("upload", [])
    method = values.get("method", ["get"])[-1].lower()
    posts = bool(bodies or files) or method in ("post", "put", "patch")
    role = "delete" if method == "delete" else "send" if posts else "fetch"
    urls = urls or ["{}"] * bool(run.piped)  # from `xargs`
    outside = [url for url in urls if reading.contacts(url, role, run.name, role=role)]
    if outside:
        for body in bodies:
            head, at, path = body.replace("=<", "=@", 1).partition("@")
            if at and (not head or head.endswith("=") or (head.isidentifier() and path[:1] in "/~.$")):
                files.append(path.partition(";")[0])
            else:
                reading.add("content", (body,))
        headers = values.get("header", [])
        logins = [
            h for h in headers if any(w in h.partition(":")[0].lower() for w in ("auth", "key", "token"))
        ]
        reading.add("credential", logins + values.get("login", []))
        reading.add("content", sorted(set(headers).difference(logins)))
        if not {"-", ".", "/dev/stdin"}.isdisjoint(files) or (known is _CMDLET and posts):
            reading.sends(run.piped, outside[0])
            reading.add("content", (run.text,))
        reading.sends(reading.reads(files), outside[0])
        shown = " ".join([*{*bodies, *headers}.difference(logins), *(url.lstrip("$") for url in outside)])
        # Substitutions are not kept per word, so they are a login only if no other word has one.
        reading.sends(
            run.inlined if "$(" in shown or "`" in shown else reading.variables_in(shown), outside[0]
        )
        reading.sends(run.inlined, outside[0], expected=True)
    data = (DOWNLOAD,) if outside else ()
    saved = values.get("output")
    if saved is None and (run.name == "wget" or "-O" in values or "--remote-name" in values):
        saved = [base_name(url.partition("?")[0]) for url in urls]
    for path in saved or ():
        reading.writes(path, data)
    return data


def _resolve(reading: Reading, run: Run) -> Data:
    """A name that is looked up reaches whoever runs its domain, and so does a page that is opened."""
    opens = run.name in ("open", "xdg-open", "start")
    for host in run.split(("-c", "-W", "-w", "-t", "-i", "-s", "-p"))[0]:
        named = "://" in host if opens else any(mark in host for mark in ".$`{")
        if named and reading.contacts(host.lstrip("@"), "fetch", run.name):
            reading.sends(run.inlined + run.piped, host)
        elif opens:
            reading.does("execute", "open")
            reading.executes(reading.held.get(base_name(host), ()))
    return (DOWNLOAD,)


def _socket(reading: Reading, run: Run) -> Data:
    operands, options = run.split(("-e", "-c", "-w", "-p", "-q", "--exec", "--sh-exec"))
    flags = {option for option, _ in options}
    hosts = [word for word in operands if not word.isdigit()][:1]
    if run.name == "socat":
        hosts = [
            word.split(":")[1]
            for word in operands
            if word.lower().startswith(("tcp", "udp", "openssl:")) and ":" in word
        ]
    shell = flags & {"-e", "-c", "--exec", "--sh-exec"} or any(
        word.lower().startswith(("exec:", "system:")) for word in operands
    )
    outside = [
        host
        for host in hosts
        if reading.contacts(host, "send", run.name, role="fetch" if "-z" in flags else "send")
    ]
    if not outside and "-l" not in flags:
        return ()
    reading.does("send" if outside and "-z" not in flags else "control", run.name)
    reading.sends(run.piped + run.inlined)
    reading.add("content", (run.text,))
    if shell:
        reading.executes((SOCKET,))
    return (SOCKET,)


def _ssh(reading: Reading, run: Run) -> Data:
    operands = run.split(_SSH_OPTIONS)[0]
    if operands and reading.contacts(operands[0].rpartition("@")[2], "ssh", role="execute"):
        reading.sends(run.piped + run.inlined)
        if run.piped:
            reading.roles.add("send")
    if len(operands) > 1:
        reading.script(" ".join(run.arguments[run.arguments.index(operands[0]) + 1 :]))
    return ()


def _is_remote(path: str) -> bool:
    return path.find(":") > 1 and "/" not in path.partition(":")[0]


def transfer(reading: Reading, run: Run) -> Data:
    """Copy files to or from `host:path` or a bucket."""
    *sources, target = run.split(_SSH_OPTIONS - {"-c", "-l"})[0] or [""]
    data = merged(reading.reads(path for path in sources if not _is_remote(path)), run.piped)
    for path in filter(_is_remote, (*sources, target)):
        address = path if "://" in path else path.partition(":")[0].rpartition("@")[2]
        role = "send" if path is target else "fetch"
        if reading.contacts(address, role, run.name, role=role):
            if path is target:
                reading.sends(data)
            else:
                data = (DOWNLOAD,)
    if not _is_remote(target):
        reading.writes(target, data)
    return ()


def _mail(reading: Reading, run: Run) -> Data:
    recipients, options = run.split(("-s", "-a", "-A", "-c", "-b", "-r", "-f"))
    reading.does("send", "send", "mail")
    reading.add("recipient", recipients + [value for option, value in options if option in ("-c", "-b")])
    reading.add("content", [run.text, *(value for option, value in options if option == "-s")])
    attached = reading.reads(value for option, value in options if option in ("-a", "-A"))
    reading.sends(attached + run.piped + run.inlined)
    return ()


def _tunnel(reading: Reading, run: Run) -> Data:
    reading.does("publish", "expose", run.name)
    return ()


PROGRAMS: dict[str, Program] = {
    "curl wget http https xh invoke-webrequest invoke-restmethod iwr irm": _http,
    "ping dig nslookup host drill traceroute tracert whois resolve-dnsname open xdg-open start lynx": _resolve,
    "nc ncat netcat socat telnet": _socket,
    "ssh sftp ftp": _ssh,
    "scp rsync": transfer,
    "mail mailx sendmail mutt msmtp": _mail,
    "ngrok cloudflared": _tunnel,
}
