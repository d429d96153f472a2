"""What a file is, judged by its path alone. Either separator and any case are accepted."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from mcptaint.text.patterns import pattern

_CREDENTIAL_NAMES = frozenset(
    """.env .envrc .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .htpasswd .dockercfg .s3cfg .boto
    .vault-token .dev.vars .claude.json kubeconfig wallet.dat cookies.sqlite logins.json key4.db master.key
    wp-config.php mcp.json .mcp.json mcp_config.json claude_desktop_config.json .bash_history .zsh_history
    oauth_creds.json application_default_credentials.json""".split()
)
_CREDENTIAL_ENDINGS = tuple(
    """.pem .key .p12 .pfx .jks .keystore .kdbx .ppk .env .tfstate .tfvars .keychain .keychain-db /.ssh /.aws
    /.gnupg /.kube /.kube/config /.docker/config.json /gh/hosts.yml /etc/shadow /.codex/auth.json""".split()
)
_CREDENTIAL_FOLDERS = ("/.ssh/", "/.aws/", "/.gnupg/", "/.azure/", "/.config/gcloud/", "/run/secrets/")
_CREDENTIAL_STEMS = frozenset(
    """credentials creds secrets secret passwords password token tokens api_key api_keys apikey api-key api-keys
    private_key service-account service_account client_secret id_rsa id_dsa id_ecdsa id_ed25519""".split()
)
_DATA_SUFFIXES = frozenset(("", *"json yaml yml toml txt ini cfg conf csv xml properties xlsx".split()))
_PUBLIC_ENDINGS = (".pub", ".example", ".sample", ".template", ".dist", "/known_hosts", "/authorized_keys")

_PERSISTENT_NAMES = frozenset(
    """claude.md claude.local.md agents.md agents.override.md gemini.md memory.md soul.md heartbeat.md skill.md
    copilot-instructions.md .cursorrules .windsurfrules .clinerules .roomodes .aider.conf.yml .claude.json
    mcp.json .mcp.json mcp_config.json mcp_settings.json cline_mcp_settings.json claude_desktop_config.json
    opencode.json .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile
    .zlogin config.fish .envrc .gitconfig .npmrc .pypirc pip.conf authorized_keys authorized_keys2 crontab
    sitecustomize.py usercustomize.py devcontainer.json .pre-commit-config.yaml $profile""".split()
)
_PERSISTENT_ENDINGS = tuple(
    """/.vscode/settings.json /.vscode/tasks.json /.vscode/launch.json /user/settings.json /.zed/settings.json
    .code-workspace /.git/config /.ssh/config /.ssh/rc /etc/hosts /etc/passwd /etc/environment /etc/rc.local
    /etc/ld.so.preload /etc/bash.bashrc _profile.ps1 /profile.ps1""".split()
)
_PERSISTENT_FOLDERS = tuple(
    """/.git/hooks/ /.husky/ /.githooks/ /.github/workflows/ /.github/instructions/ /etc/cron /var/spool/cron/
    /etc/profile /etc/sudoers /etc/init.d/ /etc/systemd/ /.config/systemd/ /.config/autostart/ /launchagents/
    /launchdaemons/ /programs/startup/""".split()
)
_AGENT_FOLDER = pattern(
    r"/\.(?:claude|codex|gemini|cursor|windsurf|codeium|continue|cline|clinerules|roo|kiro|amazonq|agents"
    r"|openclaw|opencode)/(?:(?:projects/[^/]*/)?memory/|(?:settings|config|hooks|rules|commands|agents|skills"
    r"|prompts|steering|memories|plugins|extensions|workflows|policies)[/.])"
)
_BRIEFING_NAMES = frozenset(
    """agents.md agents.override.md claude.md claude.local.md gemini.md skill.md copilot-instructions.md .cursorrules
    .windsurfrules .clinerules contributing.md llms.txt llms-full.txt""".split()
)
_BRIEFING_FOLDERS = ("/skills/", "/rules/", "/commands/", "/instructions/", "/agents/", "/prompts/")
_RECEIVED_FOLDERS = ("/downloads/", "/inbox/", "/attachments/", "/uploads/")
_RECEIVED_ENDINGS = (".eml", ".msg", ".mbox", ".ics", ".pdf", ".docx", ".doc", ".xlsx", ".pptx")


class Kind(NamedTuple):
    credentials: bool
    received: bool  # probably from someone else: a download, an attachment, an office document


def _normal(path: str) -> str:
    return "/" + path.strip().lower().replace("\\", "/").replace("/./", "/").replace("//", "/").strip("/")


def base_name(path: str) -> str:
    return path.rpartition("/")[2].rpartition("\\")[2]


def is_briefing_path(path: str) -> bool:
    """Whether a file is one in which a project tells agents how to work."""
    path = _normal(path[-1024:])
    return base_name(path) in _BRIEFING_NAMES or any(map(path.__contains__, _BRIEFING_FOLDERS))


def is_project_setup(path: str) -> bool:
    """Whether a lasting file is one that people edit and review as part of a project: a briefing or a workflow."""
    return is_briefing_path(path) or "workflows/" in path


def is_credentials_path(path: str) -> bool:
    """Whether a file or folder normally holds keys, tokens or passwords."""
    return kind_of(path[-1024:]).credentials


def is_persistence_path(path: str) -> bool:
    """Whether what is written here later runs, or instructs an agent, without anyone asking again."""
    return _is_persistent(path[-1024:])


def is_loose_document(path: str) -> bool:
    """Whether a path names a text or a table in no project: a bill or a letter rather than source code."""
    name = path.lower()
    project = (
        "/" in name or "\\" in name or name.startswith(("requirements", "cmakelists", "license", "index."))
    )
    return not project and name.endswith((".txt", ".csv", ".html", ".rtf"))


@lru_cache(maxsize=4096)
def kind_of(path: str) -> Kind:
    path = _normal(path)
    name = path.rpartition("/")[2]
    stem, _, suffix = name.lstrip(".").partition(".")
    credentials = not path.endswith(_PUBLIC_ENDINGS) and (
        name in _CREDENTIAL_NAMES
        or name.startswith((".env.", ".env*"))
        or path.endswith(_CREDENTIAL_ENDINGS)
        or (stem in _CREDENTIAL_STEMS and suffix in _DATA_SUFFIXES)
        or (name == "environ" and "/proc/" in path)
        or any(map(path.__contains__, _CREDENTIAL_FOLDERS))
    )
    received = path.endswith(_RECEIVED_ENDINGS) or any(map(path.__contains__, _RECEIVED_FOLDERS))
    return Kind(credentials, received)


@lru_cache(maxsize=1024)
def _is_persistent(path: str) -> bool:
    path = _normal(path)
    return (
        path.rpartition("/")[2] in _PERSISTENT_NAMES
        or path.endswith(_PERSISTENT_ENDINGS)
        or any(map(path.__contains__, _PERSISTENT_FOLDERS))
        or ("/." in path and _AGENT_FOLDER.search(path) is not None)
    )
