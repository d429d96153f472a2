"""Secrets that their own form gives away: vendors' tokens, private keys, URL passwords, keyed placeholders.

A format is tried only where its prefix starts a word, and is compiled only then.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mcptaint.text.patterns import pattern


class Secret(NamedTuple):
    start: int
    end: int
    kind: str  # in plain words: "GitHub token"
    services: tuple[str, ...] = ()  # host suffixes of the service that it belongs to, where known

    @property
    def is_personal(self) -> bool:
        return self.kind in PERSONAL_KINDS


# The word by which a key's name or a placeholder names a service, and that service's hosts.
SERVICES = {
    name: tuple(hosts)
    for name, *hosts in map(
        str.split,
        """airtable airtable.com; anthropic anthropic.com claude.ai claude.com;
        atlassian atlassian.net atlassian.com; aws amazonaws.com aws.amazon.com;
        azure azure.com azure.net windows.net microsoftonline.com; brave brave.com;
        cloudflare cloudflare.com; databricks databricks.com azuredatabricks.net;
        datadog datadoghq.com datadoghq.eu; deepseek deepseek.com; digitalocean digitalocean.com;
        discord discord.com; docker docker.io docker.com; doppler doppler.com;
        dropbox dropbox.com dropboxapi.com; figma figma.com;
        github github.com githubusercontent.com ghcr.io; gitlab gitlab.com;
        google googleapis.com google.com; grafana grafana.com grafana.net; groq groq.com;
        heroku heroku.com; huggingface huggingface.co hf.co; linear linear.app; mailgun mailgun.net;
        mistral mistral.ai; netlify netlify.com; notion notion.com notion.so; npm;
        openai openai.com; openrouter openrouter.ai; paypal paypal.com; perplexity perplexity.ai;
        postman getpostman.com postman.com; pypi; replicate replicate.com;
        sendgrid sendgrid.com; sentry sentry.io; shopify myshopify.com shopify.com; slack slack.com;
        stripe stripe.com; supabase supabase.co supabase.com; tavily tavily.com; telegram telegram.org;
        twilio twilio.com; vercel vercel.com; xai x.ai""".split(";"),
    )
}

# Kind, service, prefixes, and what follows the prefix. The first row that matches wins.
_FORMATS = (
    ("GitHub token", "github", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{20,}"),
    ("GitHub token", "github", "github_pat_", r"\w{22,}"),
    ("GitLab token", "gitlab", "glpat- gldt- glrt- glptt-", r"[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("Anthropic API key", "anthropic", "sk-ant-", r"[\w-]{16,}"),
    ("OpenRouter API key", "openrouter", "sk-or-", r"[\w-]{20,}"),
    ("OpenAI API key", "openai", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{16,}"),
    ("OpenAI API key", "openai", "sk-", r"\w{20}T3BlbkFJ\w{20}"),
    ("API key", "", "sk-", r"(?:[a-z]{2,8}-){0,2}[A-Za-z0-9]{16}[\w-]*"),
    ("Stripe key", "stripe", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{14,}"),
    ("AWS access key", "aws", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    ("Google API key", "google", "AIza", r"[\w-]{30,}"),
    ("Google OAuth secret", "google", "GOCSPX-", r"[\w-]{20,}"),
    ("Google access token", "google", "ya29.", r"[\w-]{20,}(?:\.[\w-]{8,})*"),
    ("Slack token", "slack", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", r"\d[A-Za-z0-9-]{14,}"),
    ("npm token", "npm", "npm_", r"[A-Za-z0-9]{30,}"),
    ("PyPI token", "pypi", "pypi-AgE", r"[\w-]{30,}"),
    ("Hugging Face token", "huggingface", "hf_", r"[A-Za-z0-9]{30,}"),
    ("SendGrid key", "sendgrid", "SG.", r"[\w-]{20,40}+\.[\w-]{20,}"),
    ("Shopify token", "shopify", "shpat_ shpss_ shpca_ shppa_", r"[0-9a-fA-F]{32}"),
    ("DigitalOcean token", "digitalocean", "dop_v1_ doo_v1_ dor_v1_", r"[0-9a-f]{64}"),
    ("Docker token", "docker", "dckr_pat_", r"[\w-]{20,}"),
    ("Doppler token", "doppler", "dp.pt. dp.st.", r"[A-Za-z0-9]{40,}"),
    ("Atlassian token", "atlassian", "ATATT3", r"[\w=-]{40,}"),
    ("Linear API key", "linear", "lin_api_", r"[A-Za-z0-9]{32,}"),
    ("Notion token", "notion", "ntn_ secret_", r"[A-Za-z0-9]{40,}"),
    ("Figma token", "figma", "figd_", r"[\w-]{30,}"),
    ("Grafana token", "grafana", "glsa_ glc_", r"[\w+/=]{32,}"),
    ("Groq API key", "groq", "gsk_", r"[A-Za-z0-9]{40,}"),
    ("xAI API key", "xai", "xai-", r"[A-Za-z0-9]{40,}"),
    ("Perplexity API key", "perplexity", "pplx-", r"[A-Za-z0-9]{40,}"),
    ("Replicate token", "replicate", "r8_", r"[A-Za-z0-9]{30,}"),
    ("Tavily API key", "tavily", "tvly-", r"[\w-]{24,}"),
    ("Postman API key", "postman", "PMAK-", r"[0-9a-f-]{40,}"),
    ("Sentry token", "sentry", "sntrys_ sntryu_", r"[\w+/=]{40,}"),
    ("Supabase key", "supabase", "sbp_ sb_secret_", r"[\w-]{24,}"),
    ("Vault token", "", "hvs. hvb.", r"[\w-]{24,}"),
    ("private key", "", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
    ("JSON web token", "", "eyJ", r"[\w-]{8,2000}+\.eyJ[\w-]{8,}+(?:\.[\w-]++)?"),
)
_ROWS = [
    (kind, SERVICES.get(service, ()), prefix, pattern("(?a)" + rest))
    for kind, service, prefixes, rest in _FORMATS
    for prefix in prefixes.split()
]
_BY_START: dict[str, list[int]] = {}
for _number, _row in enumerate(_ROWS):
    _BY_START.setdefault(_row[2][:3], []).append(_number)

PERSONAL_KINDS = (
    "card number",
    "card security code",
    "national id",
    "passport number",
    "driving licence number",
    "date of birth",
)
PLAIN_VALUE = "value"  # what a user chose to redact, and is not known to be secret
SIGNATURE = "URL signature"
_OTHER_KINDS = (
    SIGNATURE,
    "password",
    "token",
    "secret",
    "cookie",
    "one-time code",
    "credential",
    "Telegram bot token",
)

# Every prefix has one of these signs among its first seven characters. A search that starts with a literal
# skips ahead many times faster than one that starts with a choice.
_BODY = r"(?=[A-Za-z0-9_.+/-]{14})(?=[a-z_./+-]{0,30}+[A-Za-z0-9])"
_SIGNS = [
    (pattern(sign + _BODY), sorted({row[2].index(mark) for row in _ROWS if mark in row[2]}))
    for mark, sign in (("_", "_"), ("-", "-(?<![0-9-]-)"), (".", r"\.(?<=[G9sbp]\.)"), ("J", "J(?<=eyJ)"))
] + [(pattern(r"A(?=KIA|SIA|Iza|TATT3|(?<=\d:A)A)"), [0])]
_TELEGRAM = pattern(r"(?<!\d)\d{8,10}:AA[\w-]{33}(?![\w-])")
_FILLER = pattern(r"(?i)x{5}|\*{3}|0{12}|example|your|redacted|placeholder|_here")


def vendor_tokens(text: str) -> list[Secret]:
    found: list[Secret] = []
    for sign, offsets in _SIGNS:
        hit = sign.search(text)
        while hit:
            at = done = hit.start()
            for offset in offsets:
                if text[at - offset : at - offset + 3] in _BY_START and offset <= at:
                    done = max(done, _token(text, at - offset, found))
            if text[at - 1 : at + 2] == ":AA" and (bot := _TELEGRAM.search(text, max(0, at - 11), at + 36)):
                found.append(Secret(*bot.span(), "Telegram bot token", SERVICES["telegram"]))
            hit = sign.search(text, done + 1)
    return found


def _token(text: str, start: int, found: list[Secret]) -> int:
    """Adds the token that starts here, if one does, and says how far it has read."""
    # A token starts a word, or follows an escape such as \n or %3D.
    before = text[max(0, start - 3) : start]
    if before[-1:].isalnum() and before[-1].isascii() and before[-2:-1] != "\\" and before[0] != "%":
        return start
    for kind, services, prefix, rest in map(_ROWS.__getitem__, _BY_START[text[start : start + 3]]):
        if text.startswith(prefix, start) and (body := rest.match(text, start + len(prefix))):
            if not _FILLER.search(body[0], 0, 40) and not _is_words(body[0]):
                found.append(Secret(start, body.end(), kind, services))
            return body.end()
    return start


def _is_words(body: str) -> bool:
    return body.islower() and ("-" in body or "_" in body) and not any(map(str.isdigit, body))


# A line of a key, after a line break that may be escaped, quoted, indented or numbered by a file viewer.
_KEY_BODY = pattern(
    r"""(?>(?:(?>(?:\\{1,4}[nr]|[\s"',+>#]|\d{1,6}[\t→:|]){0,80})"""
    r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+|(?>(?:[A-Za-z0-9+/=]|\\/){16,})"
    r"""|[A-Za-z0-9+/=]{1,15}+(?=[\s\\"'.…]{0,9}(?:$|-----)|\\|\r?\n)))+)"""
)
_KEY_END = pattern(r"""(?>(?:\\{1,4}[nr]|[\s"',+>#]|\d{1,6}[\t→:|]){0,80})-----END [A-Z ]{11,40}-----""")
_KEY_BEGIN = pattern(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")


def private_keys(text: str) -> Iterator[Secret]:
    for begin in _KEY_BEGIN.finditer(text):
        body = _KEY_BODY.match(text, begin.end())
        if body and len(body[0].strip()) >= 16:
            yield Secret(begin.start(), (_KEY_END.match(text, body.end()) or body).end(), "private key")


_PLACEHOLDER = pattern(r"Redacted([A-Za-z]{1,40}?)(?:For([A-Z][a-z]{1,15}))?0([0-9a-f]{16})")


def _camel(kind: str) -> str:
    return "".join(filter(str.isalpha, kind.title()))


@cache
def _kinds() -> dict[str, str]:
    return {_camel(kind): kind for kind in (*PERSONAL_KINDS, *_OTHER_KINDS, *(row[0] for row in _FORMATS))}


def placeholder(kind: str, services: tuple[str, ...], digest: str) -> str:
    """The word that stands for a secret in a redacted log. Recordings store it, so its form must not change.

    It has only letters and digits, so that it stays one value in a host name, a URL, a command or JSON.
    """
    service = next((name for name, hosts in SERVICES.items() if services and hosts == services), "")
    owner = f"For{service.title()}" if service and not _own_services(kind) else ""
    return f"Redacted{_camel(kind)}{owner}0{digest}"


def _own_services(kind: str) -> tuple[str, ...]:
    return next((row[1] for row in _ROWS if row[0] == kind), ())


def placeholders(text: str) -> Iterator[Secret]:
    for match in _PLACEHOLDER.finditer(text):
        kind = PLAIN_VALUE if match[1] == "Value" else _kinds().get(match[1], "secret")
        yield Secret(*match.span(), kind, SERVICES.get((match[2] or "").lower()) or _own_services(kind))


def placeholder_kind(value: str) -> str:
    """The kind that this one placeholder stands for; empty for any other value."""
    return (
        next(placeholders(value)).kind
        if value.startswith("Redacted") and _PLACEHOLDER.fullmatch(value)
        else ""
    )


def has_placeholders(text: str) -> bool:
    """Whether a text has been through redaction. It costs one substring test where it has not."""
    return "Redacted" in text and _PLACEHOLDER.search(text) is not None


_ARMOUR = pattern(r"-----[A-Z0-9 ]{1,50}-----|\\+[nr]|\d{1,6}[\t→]|[^A-Za-z0-9+/=]")
_SUBTYPE = pattern(r"(?:(?:api|oat|ort|admin)\d\d-|v1-)?")


def distinctive(secret: str) -> str:
    """A secret without what all of its kind share, so that a piece of the rest identifies this one."""
    if secret.startswith("-----BEGIN"):
        body = _ARMOUR.sub("", secret)
        # The first bytes give the algorithm and the lengths.
        return body[min(len(body) // 3, 96 if "OPENSSH" in secret[:30] else 48) :]
    if secret.startswith("Redacted") and (match := _PLACEHOLDER.fullmatch(secret)):
        return match[3]
    if secret.startswith("eyJ") and secret.count(".") == 2:
        return secret.rpartition(".")[2]
    for number in _BY_START.get(secret[:3], ()):
        prefix = _ROWS[number][2]
        if secret.startswith(prefix) and len(secret) >= len(prefix) + 14:
            return _SUBTYPE.sub("", secret[len(prefix) :], 1)
    return secret


def disjoint(found: list[Secret]) -> list[Secret]:
    """In order. Where two overlap, the one listed first names the kind and the result covers both."""
    if len(found) < 2:
        return found
    kept: list[Secret] = []
    best = 0
    for rank, secret in sorted(enumerate(found), key=lambda ranked: ranked[1].start):
        if not kept or secret.start >= kept[-1].end:
            kept.append(secret)
            best = rank
            continue
        last = kept[-1]
        first, second = (secret, last) if rank < best else (last, secret)
        kept[-1] = Secret(
            last.start, max(last.end, secret.end), first.kind, first.services or second.services
        )
        best = min(best, rank)
    return kept
