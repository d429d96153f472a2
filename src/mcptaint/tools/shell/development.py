"""Version control, build tools, package managers and cloud clients."""

from __future__ import annotations

from mcptaint.tools.actions import DOWNLOAD
from mcptaint.tools.hosts import is_loopback
from mcptaint.tools.lexicon import table
from mcptaint.tools.names import names_secret, read_name, words_of
from mcptaint.tools.shell.local import SAFEGUARD_OFF, unknown
from mcptaint.tools.shell.network import transfer
from mcptaint.tools.shell.reading import KEYSTORE, Data, Program, Reading, Run, is_credential

_GIT_READS = frozenset(
    """status log diff show blame grep rev-parse rev-list ls-files ls-tree cat-file describe shortlog reflog
    merge-base for-each-ref show-ref symbolic-ref name-rev check-ignore check-attr diff-tree range-diff cherry
    count-objects merge-tree fsck version help""".split()
)
_GIT_OPTIONS = frozenset("-C -c -m -b -F -o --git-dir --work-tree --message --depth --branch".split())
_GIT_HOOKS = (
    "hookspath",
    "fsmonitor",
    "sshcommand",
    "alias.",
    "pager",
    "credential.",
    "insteadof",
    ".url",
    "proxy",
)
_GH = table(
    content="-b --body -t --title -d --description --desc -n --notes -c --comment",
    upload="-F --body-file --notes-file --input",
    field="-f --field --raw-field",
    method="-X --method",
    target="-R --repo",
    recipient="-a --assignee -r --reviewer",
    other="-q --jq --json --template -H --header --head -B --base -L --limit -l --label -s --state --visibility",
)
_GH_READS = frozenset("view list ls status diff checks watch download checkout clone browse get".split())
_PACKAGE_VERBS = table(
    install="install i add get require inject reinstall use -S",
    start="dlx x",
    wrap="run exec",
    publish="publish upload push",
    delete="uninstall remove rm unpublish yank",
    access="owner access",
    config="config",
)
_PACKAGE_OPTIONS = frozenset(
    """-r --requirement -c -C -e -p -t --prefix --filter --python --with --from --group --extra --project
    --directory --target --version -i --index-url --extra-index-url --registry --index""".split()
)
_CLOUD_OPTIONS = frozenset("-n --namespace -f -o --output --region --profile --project --context -g".split())
_CONTAINER_ROUTINE = frozenset("build buildx compose plan validate fmt init lint template".split())
MADE_PUBLIC = "makes a repository or bucket public"


def _is_address(word: str) -> bool:
    return "://" in word or ("@" in word and ":" in word.partition("@")[2] and "{" not in word)


def _git(reading: Reading, run: Run) -> Data:
    if run.arguments and run.arguments[0] in _GIT_READS and run.arguments[0] != "show":
        return ()
    operands, options = run.split(_GIT_OPTIONS)
    verb, *rest = operands or ["help"]
    flags = {option for option, _ in options}
    if any(o == "-c" and any(key in v.lower() for key in _GIT_HOOKS[1:5]) for o, v in options):
        reading.does("execute", "git", verb)
    if verb == "show":
        return reading.reads(word.partition(":")[2] for word in rest)
    if (
        verb in _GIT_READS
        or (verb in ("branch", "remote", "tag") and not rest)
        or rest[:1] in (["list"], ["get-url"])
    ):
        return ()
    if verb == "credential":
        reading.credentials = True
        return (KEYSTORE,)
    if verb == "config":
        if len(rest) < 2:
            return ()
        if "--global" in flags or any(key in rest[0].lower() for key in _GIT_HOOKS):
            reading.does("persist", "git", verb)
            reading.add("content", rest)
        if rest[0].lower() == "http.sslverify" and rest[1] == "false":
            reading.warn(SAFEGUARD_OFF)
    if verb == "push":
        reading.does("publish", "git", verb)
        reading.add("target", (word for word in rest if not _is_address(word)))
        if flags & {"-f", "--force", "-d", "--delete", "--mirror"}:
            reading.roles.add("delete")
    if verb in ("push", "clone", "fetch", "pull", "remote", "submodule", "ls-remote", "config"):
        for address in filter(_is_address, rest):
            if not address.startswith("file:") and reading.contacts(address, "git", verb):
                reading.sends(run.inlined, address, expected=True)
    elif verb == "add":
        known = reading.credentials
        reading.held["\0staged"] = reading.reads(rest)
        reading.credentials = known
    if verb == "push":
        reading.sends(tuple(filter(is_credential, reading.held.get("\0staged", ()))))
    reading.builds("git", verb)
    return ()


def _gh(reading: Reading, run: Run) -> Data:
    operands, options = run.split(_GH)
    noun, verb, *rest = operands + [""] * (2 - len(operands))
    flags = {option for option, _ in options}
    values: dict[str, list[str]] = {}
    for option, value in options:
        values.setdefault("field" if (noun, option) == ("api", "-F") else _GH.get(option, ""), []).append(
            value
        )
    if noun == "auth":
        shown = verb == "token" or bool(flags & {"-t", "--show-token"})
        reading.credentials |= shown
        return (KEYSTORE,) if shown else ()
    reading.outside = True
    fields, files = values.get("field", []), values.get("upload", [])
    roles = {"read"}
    if noun == "api":
        rest, verb = [verb], values.get("method", ["post" if fields or files else "get"])[-1].lower()
        files += [field.partition("=@")[2] for field in fields]
        if verb != "get" and (rest != ["graphql"] or any("mutation" in field for field in fields)):
            roles = {"delete" if verb == "delete" else "publish"}
            if any(part in rest[0] for part in ("/collaborators", "/keys", "/memberships", "/hooks")):
                roles.add("access")
        if "://" in rest[0]:
            reading.contacts(rest[0], "gh", noun)
    elif verb and verb not in _GH_READS and noun not in ("search", "help") and "--help" not in flags:
        roles = {"delete" if verb == "delete" else "publish"}
        if noun in ("secret", "ssh-key", "gpg-key") or verb == "deploy-key":
            roles = {"access"}
        elif noun in ("run", "workflow"):
            roles = {"control"}
        elif noun in ("extension", "alias"):
            roles = {"install"}
        if noun in ("gist", "ssh-key") or verb == "upload":
            files += rest[verb == "upload" :]
    reading.add("target", rest + values.get("target", []))
    if roles == {"read"}:
        return (DOWNLOAD,)
    for role in roles:
        reading.does(role, verb, "pull" if noun == "pr" else noun, run.name)
    reading.add("content", [*values.get("content", ()), *fields, run.text])
    reading.add("recipient", values.get("recipient", ()))
    reading.sends(reading.reads(files) + run.piped + run.inlined, expected=noun == "secret")
    public = ("--visibility", "public") in options or {"private=false", "visibility=public"} & set(fields)
    if public and verb != "create":
        reading.roles.add("access")
        reading.warn(MADE_PUBLIC)
    return ()


def _build(reading: Reading, run: Run) -> Data:
    reading.builds(run.name)
    return ()


def _packages(reading: Reading, run: Run) -> Data:
    """A package manager or task runner. Its work is routine until it names something from elsewhere."""
    operands, options = run.split(_PACKAGE_OPTIONS)
    if run.name in ("npx", "uvx", "bunx", "pnpx"):
        operands.insert(0, "x")
    elif operands[:1] in (["pip"], ["tool"], ["global"]) and run.name != "go":
        del operands[0]
    verb, *rest = operands or [""]
    kind = _PACKAGE_VERBS.get(verb)
    for option, value in options:
        if _is_address(value) and not is_loopback(value):
            reading.contacts(value, "install", run.name, role="install")
        elif option in ("--with", "--from"):
            reading.add("package", (value,))
            reading.does("install", "install", run.name)
    if kind in ("wrap", "start") and rest:
        words = run.arguments[run.arguments.index(rest[0]) :]
        if "--" in run.arguments and run.name == "mise" and verb != "run":
            return reading.nested(run.arguments[run.arguments.index("--") + 1 :], run)
        tasks = verb == "run" and run.name not in ("uv", "poetry", "pipenv", "pdm", "conda", "pipx")
        if not tasks and (
            rest[0] in reading.programs or (kind == "wrap" and run.name not in ("npm", "pipx"))
        ):
            return reading.nested(words, run)
        if not tasks or (run.name == "go" and "@" in rest[0]):
            kind, rest = "install", rest[:1]
            reading.roles.add("execute")
    if kind == "install" and (named := [word for word in rest if word[:1] not in "./"]):
        reading.does("install", "install", run.name)
        reading.add("package", named)
        for address in filter(_is_address, named):
            reading.contacts(address, role="install")
    elif kind in ("publish", "delete") or (
        kind == "access" and not {"ls", "list", "--list"} & {*run.arguments}
    ):
        reading.does(kind, verb, run.name)
        reading.add("target", rest)
    elif kind == "config" and rest[:1] == ["set"]:
        reading.does("persist", run.name, verb)
        for address in filter(_is_address, rest):
            reading.contacts(address)
    else:
        reading.builds(run.name, verb)
    return ()


def _cloud(reading: Reading, run: Run) -> Data:
    """A client whose subcommands read like a tool's name: `aws iam create-access-key`."""
    operands, options = run.split(_CLOUD_OPTIONS)
    path = [word for word in operands[:4] if word.replace("-", "").isalnum()]
    words = words_of(" ".join(path)[:120])
    copies = [verb for verb in path if verb in ("cp", "sync", "mv", "copy", "rsync")]
    if any("public-read" in word or "allUsers" in word for word in run.arguments):
        reading.does("access", run.name, *path)
        reading.warn(MADE_PUBLIC)
    if copies:
        run.arguments = [word for word in operands[operands.index(copies[0]) + 1 :] if word != "public-read"][
            :2
        ]
        return transfer(reading, run)
    if not path or path[0] in ("ps", "images", "logs", "version", "top", "output"):
        return ()
    if path[0] in _CONTAINER_ROUTINE:
        return _build(reading, run)
    if path[0] in ("run", "exec"):
        for at, word in enumerate(run.arguments):
            if word in ("sh", "bash", "curl", "wget"):
                reading.nested(run.arguments[at:], run)
                break
        return unknown(reading, run)
    roles = read_name(" ".join(path)[:120])[0] or {"control"}
    secret = names_secret(words) or "secretsmanager" in words
    if "read" in roles or (secret and "add" not in words and words[-1] in ("access", "token")):
        reading.credentials |= secret
        return (KEYSTORE,) if secret else ()
    if "write" in roles and run.name not in ("docker", "podman"):  # what it writes is not on this machine
        roles = roles | {"control"}
    for role in sorted(roles | ({"access"} if "iam" in words else set())):
        reading.does(role, run.name, *words)
    for value in (*operands[1:], *(value for _, value in options)):
        if "://" in value and not value.startswith("file"):
            reading.contacts(value)
        else:
            reading.add("recipient" if "@" in value else "target", (value,))
    if "stop-logging" in path or "delete-trail" in path:
        reading.warn(SAFEGUARD_OFF)
    return ()


PROGRAMS: dict[str, Program] = {
    "git": _git,
    "gh glab": _gh,
    """make cmake ninja just task bazel gradle gradlew mvn mvnw ant sbt tox nox pytest unittest coverage ruff black
    isort flake8 pylint mypy pyright ty tsc eslint prettier biome jest vitest mocha playwright vite webpack next
    gofmt goimports gofumpt golangci-lint staticcheck gopls rustc rustfmt gcc g++ cc clang clang-format javac
    swift xcodebuild rspec rake rubocop phpunit shellcheck shfmt bats pre-commit markdownlint markdownlint-cli2
    actionlint yamllint vale mkdocs sphinx-build py_compile compileall venv json.tool mkdir""": _build,
    """npm pnpm yarn bun npx bunx pnpx pip pip3 pipx uv uvx poetry pipenv pdm conda mamba twine go cargo rustup gem
    bundle composer dotnet mise brew apt apt-get dnf yum apk snap winget choco scoop""": _packages,
    """aws gcloud gsutil az kubectl helm terraform tofu pulumi docker podman rclone vercel netlify heroku fly flyctl
    wrangler firebase supabase stripe doctl""": _cloud,
}
