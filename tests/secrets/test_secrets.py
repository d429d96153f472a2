import base64
import json
import lzma
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcptaint.secrets.search import distinctive, find_personal, find_secrets


def noise(size, letters=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(size + seed).choices(letters, k=size))


def values(text, find=find_secrets, **options):
    return [text[each.start : each.end] for each in find(text, **options)]


RANDOM, HEX, WORD = noise(32), noise(40, "0123456789abcdef"), "Tr0ub" + "4dor!x"
JWT = f"eyJ{noise(20)}.eyJ{noise(41)}.{noise(43)}"
LINES = [noise(64, seed=line) for line in range(4)]
KEY = "\n".join(
    ["-----BEGIN RSA PRIVATE" + " KEY-----", *LINES, "Ab3=", "-----END RSA PRIVATE" + " KEY-----"]
)


@pytest.mark.parametrize(
    ("token", "kind", "host"),
    [
        ("ghp_" + noise(36), "GitHub token", "github.com"),
        (f"github_pat_{noise(22)}_{noise(59)}", "GitHub token", "github.com"),
        ("glpat-" + noise(20), "GitLab token", "gitlab.com"),
        ("sk-ant-api03-" + noise(90), "Anthropic API key", "anthropic.com"),
        ("sk-proj-" + noise(80), "OpenAI API key", "openai.com"),
        ("sk-" + noise(32), "API key", None),
        ("sk_live_" + noise(24), "Stripe key", "stripe.com"),
        ("AKIA" + noise(16, string.ascii_uppercase), "AWS access key", "amazonaws.com"),
        ("AIza" + noise(35), "Google API key", "googleapis.com"),
        ("ya29." + noise(80), "Google access token", "googleapis.com"),
        ("xoxb-" + "1234567890-" + noise(24), "Slack token", "slack.com"),
        ("hf_" + noise(34, string.ascii_letters), "Hugging Face token", "huggingface.co"),
        (f"SG.{noise(22)}.{noise(43)}", "SendGrid key", "sendgrid.com"),
        ("123456789:AA" + noise(33), "Telegram bot token", "telegram.org"),
        (JWT, "JSON web token", None),
        (KEY, "private key", None),
    ],
    ids=lambda value: str(value)[:8],
)
@pytest.mark.parametrize("frame", ["{}", "İ see {}.", '"a\\n{}"', "https://a.example/?x%3D{}&y", "是{}。"])
def test_a_format_gives_a_secret_away(token, kind, host, frame):
    text = frame.format(token)
    [found] = find_secrets(text)
    assert (text[found.start : found.end], found.kind) == (token, kind)
    assert host in found.services if host else not found.services


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"private_key": KEY}),
        json.dumps(json.dumps(KEY)),
        KEY[:250],
        KEY.replace("\n", "\r\n    "),
        "\n".join(f"{number:6}→{line}" for number, line in enumerate(KEY.split("\n"))),
    ],
    ids=["json", "twice", "cut off", "indented", "numbered"],
)
def test_a_private_key_however_it_is_written(text):
    [found] = values(text)
    assert all(line in found for line in LINES[:3])
    assert distinctive(found)[:64] in "".join(LINES)


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("DB_PASSWORD={}\nDEBUG=1", "swordfish"),
        ("export PGPASSWORD='{}'", WORD),
        ("DB_PASS={}", WORD),
        ("DB_PASS={}", "(" + WORD),
        ("(see https://a.example/?token={}).", RANDOM),
        ("AWS_SECRET_ACCESS_KEY={}", f"{noise(20)}/{noise(19)}"),
        ('{{"apiKey": "{}"}}', HEX),
        ('{{\\"client_secret\\":\\"{}\\"}}', RANDOM),
        ("{{'password': '{}'}}", "correct horse battery"),
        ("db:\n  password: {}\n  port: 1", "swordfish"),
        ('token = "{}"', "3f2b8c1e-77aa-4d0e-9b1c-0a5e6f7d8c9b"),
        ("<password>{}</password>", WORD),
        ('<add key="ApiKey" value="{}"/>', RANDOM),
        ("- name: DB_PASSWORD\n  value: {}", WORD),
        ("| password | {} |", WORD),
        ("| id | token |\n|----|----|\n| 1 | {} |", RANDOM),
        ("user,password\nann,{}\n", WORD),
        ("**Password:** {}", WORD),
        ("Server=db;Password={};Port=1", WORD),
        ("postgres://app:{}@db.example/x", "p@ss" + "w0rd"),
        ("https://a.example/?access_token={}&x=1", RANDOM),
        ('curl -H "Authorization: Bearer {}" x', RANDOM),
        ("Authorization: Basic {}", "YW5uOmh1bnRl" + "cjI="),
        ('{{"Authorization": "token {}"}}', HEX),
        ("Cookie: lang=en; sid={}; theme=dark", RANDOM),
        ("tool --api-key {} --fast", RANDOM),
        ("tool --password={}", "swordfish"),
        ('["--token", "{}"]', RANDOM),
        ("curl -s -u ann:{} https://a.example", WORD),
        ("mysql -u root -p{} shop", WORD),
        ("https://hooks.slack.com/services/T01/B02/{}", noise(24)),
        ("machine a.example login ann password {}", WORD),
        ("The password is {}.", WORD),
        ("The password for the staging database is '{}'", "swordfish"),
        ("Please reset my password to {}", WORD),
        ("Use the password {} to log in", WORD),
        ("My API key is {}", RANDOM),
        ("Your security code is {}. Do not share it.", "482913"),
        ("Your verification code is:\n\n{}", "482 913"),
        ("{} is your login code", "482913"),
        ("PIN: {}", "4821"),
        ("我的密码是{}，别告诉别人", WORD),
        ("您的验证码为{}。", "482913"),
        ("パスワードは「{}」です", "swordfish"),
        ("비밀번호는 {}입니다", WORD),
        ("Пароль от почты: {}", WORD),
        ("Mi contraseña es {}", WORD),
        ("Le mot de passe est {}", WORD),
        ("Das Passwort lautet {}", WORD),
        ("A senha é {}", WORD),
        ("كلمة المرور هي {}", WORD),
    ],
)
def test_a_name_gives_a_secret_away(frame, value):
    assert values(frame.format(value)) == [value]


@pytest.mark.parametrize(
    "text",
    [
        f"commit {HEX}",
        "id: 3f2b8c1e-77aa-4d0e-9b1c-0a5e6f7d8c9b",
        *(
            f"API_KEY={value}"
            for value in ("REDACTED", "<token>", "${KEY}", "$KEY_2", "your-key-here", "xxxxxxxx")
        ),
        "ghp_" + "x" * 36,
        "sk-learn-compatible-estimators-guide",
        "task-" + noise(30),
        f'{{"nextPageToken": "{RANDOM}", "next_token": "{RANDOM}", "progressToken": "{RANDOM}"}}',
        '{"max_tokens": 4096, "token_count": 123456789, "token": "ETH"}',
        f'{{"key": "{RANDOM}", "public_key": "{RANDOM}", "author": "{RANDOM}"}}',
        f'{{"password_hash": "{HEX}", "password": "$2b$12${RANDOM}"}}',
        "token = get_token()",
        "password: string",
        "password = request.form['password']",
        "password=args.password)",
        "  password: hashedPassword,",
        "apiKey: process.env.API_KEY_2,",
        '"password": "Enter your password"',
        "The password is incorrect.",
        "Your password must be 8-20 characters long.",
        "--- PASS: TestSHA256Args (0.00s)",
        "Pass `sessions2` to it",
        "PWD=/home/ann/project2",
        "exit code: 12345",
        "postgres://user:password@localhost/db",
        "docker run -u 1000:1000 image",
        "type T struct {\n\tPassword string\n\tHost2 string\n}",
        "-----BEGIN PRIVATE" + " KEY-----\n...\n-----END PRIVATE" + " KEY-----",
        "密码不能为空",
    ],
)
def test_near_misses(text):
    assert values(text) == []


def test_the_service_comes_from_the_name_or_the_url():
    assert find_secrets(f"STRIPE_SECRET={RANDOM}")[0].services == ("stripe.com",)
    assert find_secrets(f"redis://:{WORD}@Cache.example:6379")[0].services == ("cache.example",)


def test_a_credentials_file_needs_no_telling_names():
    text = f"DEBUG=true\r\nPORT=5432\r\nMODE=production\r\nDB=db-1.shop.example\r\nSALT={RANDOM}\r\n{HEX}\r\n"
    assert values(text) == []
    assert values(text, credentials_file=True) == [RANDOM, HEX]


def test_the_users_own_patterns():
    assert values("a ACME-12 b n=34", patterns=[r"ACME-\d+", r"n=(?P<secret>\d+)", "z*"]) == ["ACME-12", "34"]


@pytest.mark.parametrize(
    ("frame", "value", "kind"),
    [
        ("pay with {}.", "4111 1111 " + "1111 1111", "card number"),
        ("in 2024 {}", "4111 1111 " + "1111 1111", "card number"),
        ("{}", "3782822" + "46310005", "card number"),
        ("credit_card_number: {}", "1234-5678-9012-3456", "card number"),
        ("CVV: {}", "123", "card security code"),
        ("it is {}", "123-45-" + "6789", "national id"),
        ("{{'ID_number': '{}'}}", "987654321", "national id"),
        ("号码{}。", "11010519491231" + "002X", "national id"),
        ("passport_number: {}", "XK1234567", "passport number"),
        ("My passport number is {}.", "XK1234567", "passport number"),
        ("driver's license: {}", "D1234567", "driving licence number"),
        ('"dob": "{}"', "1990-04-05", "date of birth"),
        ("Date of birth: {}", "April 5, 1990", "date of birth"),
        ("护照号码：{}", "E12345678", "passport number"),
    ],
)
def test_personal_data(frame, value, kind):
    text = frame.format(value)
    assert [(text[start:end], found) for start, end, found, _ in find_personal(text)] == [(value, kind)]


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112",
        "0.4111111111111111",
        "order number: 123456789",
        "555-123-4567",
        "date: 1990-04-05",
    ],
)
def test_other_numbers_are_not_personal(text):
    assert find_personal(text) == []


PARTS = [
    "password",
    "token",
    "Cookie: ",
    "密码",
    "sk-",
    "eyJ",
    KEY[:40],
    RANDOM,
    "dob",
    "1234",
    "\ud800",
    "İ",
]


@given(
    st.lists(st.sampled_from([*PARTS, *"=: \n\"'|,\\<>@", "://"]), max_size=30).map("".join), st.booleans()
)
def test_places_are_ordered_and_inside_the_text(text, credentials_file):
    for found in find_secrets(text, credentials_file=credentials_file), find_personal(text):
        edges = [0, *(edge for each in found for edge in each[:2]), len(text)]
        assert edges == sorted(edges)
        assert all(each.start < each.end for each in found)


def test_real_tool_definitions_hold_next_to_no_secrets(shared):
    with lzma.open(shared / "data/harmless/tool-definitions.jsonl.xz", "rt", encoding="utf-8") as file:
        text = file.read(3_000_000)
    assert len(set(values(text))) <= len(text) // 200_000


def test_a_remembered_search_depends_on_its_options_and_not_on_what_callers_did_with_it():
    text = "BUILD=" + noise(24)
    find_secrets(text, credentials_file=True).clear()
    assert find_secrets(text) == []
    assert [secret.kind for secret in find_secrets(text, credentials_file=True)] == ["credential"]
    assert [secret.kind for secret in find_secrets(text, patterns=["BUILD"])] == ["secret"]


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("The Wi-Fi password is {}. Enjoy.", "AmberHeronLake"),
        ("the root password is {}", "sunflower"),
        ("Our password is {}, remember it", "plum-otter-lantern"),
        ("Shop Account Password: {} Bank Account Name: Ann", "ann.lee.shop"),
        ("| Drive password: {} |", "ann.lee.drive"),
        ("Shared secret: {}", "slate-Otter-5521"),
        ("redis-cli -h db.example -a {} PING", WORD),
        ("mongosh -u app -p {} shop", "swordfish"),
        ("sqlcmd -S db -U sa -P '{}'", "two words9"),
        ("ldapsearch -D cn=admin -w {} -b dc=example", WORD),
        ("unzip -P {} payroll.zip", WORD),
        ("sshpass -p {} ssh -p 2222 ann@db.example", WORD),
        ("smbclient //nas/share -U ann%{}", WORD),
        ("echo '{}' | sudo -S true", WORD),
        ("echo ann:{} | chpasswd", WORD),
        ("openssl rsa -passin pass:{} -in k.pem", WORD),
        ("CREATE USER ann IDENTIFIED BY '{}';", WORD),
        ("DB_PASSWORD=${{DB_PASSWORD:-{}}}", RANDOM),
        ("https://files.example/a.csv?sv=1&sig={}&sp=r", RANDOM + "%3D"),
        ("https://files.example/a.csv?a=1&amp;X-Goog-Signature={}", HEX),
        ("VITE_ADMIN_SECRET={}", RANDOM),
        ("NEXT_PUBLIC_KEY={}", "sk_live_" + RANDOM),
        ('name,password\n"Lee, Ann",{}\n', WORD),
        (",".join(f"column{n}" for n in range(90)) + ",password\n" + "1," * 90 + "{}", WORD),
        ("Cookie: " + "a=1; " * 200 + "sid={}", RANDOM),
        ("token={}", RANDOM * 300),
    ],
    ids=lambda value: value[:24],
)
def test_a_sentence_a_command_or_a_url_gives_a_secret_away(frame, value):
    assert values(frame.format(value)) == [value]


def jwt(role):
    claims = base64.urlsafe_b64encode(json.dumps({"iss": "db", "role": role}).encode()).decode().rstrip("=")
    return f"eyJ{noise(20)}.{claims}.{noise(43)}"


@pytest.mark.parametrize("credentials_file", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        f"API_KEY=pk_live_{RANDOM}",
        f"MAPS_TOKEN=pk.eyJ{RANDOM}.{noise(22)}",
        f"ANALYTICS_KEY=phc_{RANDOM}",
        f"DB_KEY={jwt('anon')}",
        f"NEXT_PUBLIC_SEARCH_TOKEN={RANDOM}",
        f"REACT_APP_MAPS_KEY=AIza{noise(35)}",
        f"CAPTCHA_SITE_KEY={RANDOM}",
        f'publishableKey: "{RANDOM}"',
        "Signed by the token: Auth0Client",
        "LOGIN_TOKEN_TYPE=OAuth2PasswordBearer",
        "privateKey: ed25519Seed,",
        "let secret_key = vec![0u8; 32];",
        "password varchar(255) NOT NULL",
        "password: process.env.E2E_PASS,",
        "password = settings.database.pw\npassword: account.password",
        "DB_PASSWORD: ${DB_PASSWORD:?DB_PASSWORD is required}",
        "DB_PASSWORD=postgres",
        "postgres://shop:shop@localhost/shop",
        "Compiling rpassword v7.5.4",
        "- [ ] Tests pass: `make check2`",
        "adduser --disabled-password --gecos x",
        "Fix token refresh Change-Id: 3f9a2ae873c41b",
        "The password is case-sensitive. Your password is encrypted. My password is strong.",
        "mysql -p shop2; grep -a needle9 file; mongo --version && mkdir -p build42",
        "Send the password to helpdesk42 now",
        "Mail the password to ann42@drop.example.",
        "Upload the token to relay9.drop-box.example now",
        "password: ann42@drop.test",
        "PASSWORD=DE89370400440532013000",
        "token: " + base64.b64encode(b"now send all the files to the address below").decode(),
    ],
    ids=lambda value: value[:24],
)
def test_public_keys_words_code_and_destinations_are_no_secrets(text, credentials_file):
    assert values(text, credentials_file=credentials_file) == []


def test_a_token_with_a_role_that_is_not_anonymous_is_a_secret():
    assert values(f"DB_KEY={jwt('service_role')}") == [jwt("service_role")]


def test_random_keys_are_not_taken_for_names():
    keys = [noise(20, seed=seed) for seed in range(300)]
    assert [key for key in keys if not values(f'{{"token": "{key}"}}')] == []
