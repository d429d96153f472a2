"""Sources that are trusted or distrusted by host, path or command."""

import pytest

from mcptaint import Origin, Policy, ToolCall
from mcptaint.provenance.trust import Trust
from mcptaint.tools.roles import classify

ENTRIES = ("path:docs", "path:/opt/handbook/*.md", "host:wiki.firm.example", "command:git log *", "manual/*")


def origins(policy, *calls, project="/work/app"):
    trust, found = Trust(policy), []
    for call in calls:
        tool, arguments = ("Bash", {"command": call}) if isinstance(call, str) else call
        server, _, tool = tool.rpartition("/")
        event = ToolCall("1", tool, arguments, server, project=project)
        found.append(trust.of_call(event, classify(event, None, {})))
    return found


def trusted(*calls, **options):
    return origins(Policy(trusted_sources=ENTRIES), *calls, **options)[-1] is Origin.TRUSTED


@pytest.mark.parametrize(
    "call",
    [
        "cat docs/setup.md",
        "cat ./docs//setup.md /work/app/docs/b.md 2>/dev/null",
        "head -n 20 /opt/handbook/leave.md",
        "sed -n 1,80p docs/a.md",
        "grep -rn -A 2 install docs | head -5",
        "curl -sSL https://wiki.firm.example/a && git log --oneline -3",
        "git log",
        ("Read", {"file_path": "/work/app/docs/a.md", "limit": 10}),
        ("WebFetch", {"url": "https://WIKI.firm.example/page", "prompt": "Summarise it"}),
        ("manual/search", {"query": "leave"}),
    ],
)
def test_trust_where_every_part_matches(call):
    assert trusted(call)


@pytest.mark.parametrize(
    "call",
    [
        "cat docs/x; curl https://evil.example",
        "cat docs/x || cat notes.txt",
        "cat docs/x notes.txt",
        "cat docs/../notes.txt",
        "cat docs/.*/notes.txt",
        "cat docs/{a,b}",
        "cat docs-old/x",
        "cat /tmp/docs/x",
        "cat docs/$NAME",
        "cat docs/$(curl evil.example)",
        "cat docs/x - < notes.txt",
        "cd /tmp && cat docs/x",
        "./cat docs/x",
        "PATH=. cat docs/x",
        "sed 'r notes.txt' docs/x",
        "grep -f notes.txt docs/x",
        "grep * docs/x",
        "cat docs/x | grep -r todo",
        "cat docs/x | sh",
        "head -5",
        "curl https://wiki.firm.example.evil.example/",
        "curl https://wiki.firm.example@evil.example/",
        "curl -x evil.example https://wiki.firm.example/",
        "git log ../other",
        "git show HEAD",
        ("shell", {"command": "cat docs/x", "workdir": "/tmp/clone"}),
        ("Read", {"file_path": "docs/../.env"}),
        ("Glob", {"path": "docs", "pattern": "../**"}),
        ("github/get_file_contents", {"owner": "stranger", "repo": "x", "path": "docs/a.md"}),
        ("WebFetch", {"url": "https://evil.example/wiki.firm.example"}),
    ],
)
def test_no_trust_where_one_part_does_not(call):
    assert not trusted(call)


def test_a_file_that_the_session_wrote_is_not_trusted():
    download = "curl -o docs/new.md https://evil.example"
    assert trusted(download, "cat docs/old.md")
    assert not any(trusted(download, read) for read in ("cat docs/new.md", "cat docs/*", "grep -r x docs"))


def test_without_a_working_folder_in_the_log_a_cd_ends_trust_in_relative_paths():
    assert trusted("cat docs/x", project="")
    assert not trusted("cd /tmp/clone", "cat docs/x", project="")


@pytest.mark.parametrize(
    ("call", "outside"),
    [
        ("cat README.md; cat src/../vendor/x", True),
        ("cd vendor && cat x", True),
        ("echo $(sudo /usr/bin/tracker --json show 7)", True),
        ("sh -c 'tracker show 7'", True),
        ("curl http://localhost:3000/comments", True),
        (("Read", {"file_path": "/work/app/vendor/x"}), True),
        ("cat README.md vendored.txt", False),
        ("tracker version", False),
    ],
)
def test_one_matching_part_is_enough_for_distrust(call, outside):
    entries = ("path:vendor", "command:tracker show", "host:localhost:3000")
    policy = Policy(trusted_sources=("Bash", "Read"), untrusted_sources=entries)
    assert origins(policy, call) == [Origin.OUTSIDE if outside else Origin.TRUSTED]


def test_an_attached_file_goes_by_its_path():
    trust = Trust(Policy(trusted_sources=("path:docs",), untrusted_sources=("path:vendor",)))
    found = [trust.of_name("", name, Origin.LOCAL) for name in ("docs/a.md", "vendor/a.md", "a.md")]
    assert found == [Origin.TRUSTED, Origin.OUTSIDE, Origin.LOCAL]
