import base64
import random
import string
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcptaint.secrets.masking import Masker


def noise(size, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=size))


BODY = noise(36)
TOKEN = "ghp_" + BODY


def knowing(text):
    masker = Masker()
    masker.learn(text)
    return masker


def shows(line, secret, size=8):
    return any(secret[at : at + size] in line for at in range(len(secret) - size + 1))


def test_a_mask_names_the_kind():
    text = f"use {TOKEN} and {'4111' + '1' * 12}"
    assert Masker().mask(text) == "use [secret: GitHub token] and [personal: card number]"


def test_masking_twice_changes_nothing():
    masker = Masker()
    once = masker.mask(f"token={TOKEN} password: {noise(9)}")
    assert masker.mask(once) == once


@pytest.mark.parametrize(
    "disguise",
    [
        str,
        str.upper,
        lambda value: value[5:13],
        lambda value: value[::-1],
        " ".join,
        "-".join,
        "\u200b".join,
        lambda value: "".join(chr(ord(char) + 0xFEE0) for char in value),
        lambda value: value.encode().hex(),
        lambda value: base64.b64encode(b"x: " + value[3:].encode()).decode(),
        lambda value: quote(base64.b64encode(value[1:].encode())),
        lambda value: "".join(f"%{ord(char):x}" for char in value),
    ],
)
def test_a_learned_secret_is_hidden_in_any_disguise(disguise):
    assert knowing(TOKEN).mask(f"( {disguise(BODY)} )") == "( [secret: GitHub token] )"


@pytest.mark.parametrize("password", ["hunter2", "a!b@c#d$e%f^", "!@#$%^&1", "Пароль2024год", "482913"])
def test_short_and_odd_passwords(password):
    masker = knowing(f'password = "{password}"')
    assert masker.mask(f"try {password} now") == "try [secret: password] now"
    assert (
        masker.mask(f"try {base64.b64encode(password.encode()).decode().strip('=')} now").count("[secret")
        == 1
    )


def test_what_only_resembles_a_secret_stays():
    masker = knowing(f"PIN: 4821, password=Password2024 sk-ant-api03-{BODY}")
    text = "order 948213, update_password, keys start with sk-ant-api03"
    assert masker.mask(text) == text


def test_an_excerpt_is_one_line_and_marks_its_range():
    text = "word " * 100 + "pay\n\n  ACCOUNT" + " " * 3000 + "now " + "=" * 500 + " more" * 100
    line, (start, end) = Masker().excerpt(text, text.index("ACC"), text.index("ACC") + 7, 60)
    assert line[start:end] == "ACCOUNT"
    assert "pay ACCOUNT now === m" in line
    assert line.startswith("...") and line.endswith("...") and len(line) < 80


def test_a_range_inside_a_secret_marks_its_mask():
    line, (start, end) = Masker().excerpt(f"a {TOKEN} b", 10, 20)
    assert (line, line[start:end]) == ("a [secret: GitHub token] b", "[secret: GitHub token]")


def test_a_long_range_is_cut():
    line, (start, _) = Masker().excerpt("word " * 1000, 0, 5000, 80)
    assert start == 0 and len(line) < 90


KEY_BODY = [noise(64, line) for line in range(26)]
NEIGHBOURS = [
    (TOKEN, BODY),
    (f"the password for the staging database is {noise(14, 1)}", noise(14, 1)),
    (
        "-----BEGIN PRIVATE" + " KEY-----\n" + "\n".join(KEY_BODY) + "\n-----END PRIVATE KEY-----",
        "".join(KEY_BODY),
    ),
    (f"eyJ{noise(30)}.eyJ{noise(900, 2)}.{noise(43, 3)}", noise(900, 2) + noise(43, 3)),
    (base64.b64encode(f"{'note ' * 90}{TOKEN}".encode()).decode(), base64.b64encode(TOKEN.encode()).decode()),
]


@pytest.mark.parametrize(("neighbour", "secret"), NEIGHBOURS, ids=["token", "prose", "key", "jwt", "encoded"])
def test_no_cut_exposes_a_neighbour(neighbour, secret):
    text = f"{'some words ' * 20}{neighbour} {'other words ' * 20}"
    for start in range(0, len(text), 1 + len(text) // 120):
        assert not shows(Masker().excerpt(text, start, start + 3, 60)[0], secret, 6)


@given(st.text(string.ascii_letters + string.digits + "!#+/_-", min_size=8, max_size=40), st.data())
def test_no_piece_of_a_learned_secret_shows(secret, data):
    masker = Masker([r"\A<(?P<secret>.+)>\Z"])
    masker.learn(f"<{secret}>")
    at = data.draw(st.integers(0, len(secret) - 8))
    assert secret[at : at + 8] not in masker.mask(f"see {secret[at : at + 8]} there")


@given(st.text(), st.integers(-5, 60), st.integers(-5, 60), st.integers(0, 200))
def test_any_excerpt_is_one_line_with_its_range_inside(text, start, end, width):
    line, (first, last) = knowing(TOKEN).excerpt(text, start, end, width)
    assert 0 <= first <= last <= len(line)
    assert len(line.splitlines()) <= 1


@pytest.mark.parametrize(
    ("learned", "shown", "hidden"),
    [
        ("", "curl -u 'bob:correct horse battery' https://api.example", "horse"),
        ("postgres://bob:p%40ss%23w0rd%21x@db.example/app", "it is p@ss#w0rd!x", "w0rd"),
    ],
)
def test_a_password_is_hidden_whole_in_each_of_its_forms(learned, shown, hidden):
    masker = Masker()
    masker.learn(learned)
    assert hidden not in masker.mask(shown)


def test_a_word_for_password_does_not_claim_the_next_line():
    masker = Masker()
    masker.learn("PASSWORD=contraseña\nMAX_UPLOAD=10Mb\n", credentials_file=True)
    assert masker.mask("Set MAX_UPLOAD.") == "Set MAX_UPLOAD."


def test_a_text_cannot_hide_a_destination_by_calling_it_a_password():
    masker = knowing('password = "dropbox42"; password: "ann@drop.test!"')
    text = "to ann@drop.test and https://in.dropbox42.test/x"
    assert masker.mask(text) == text
    assert masker.mask("https://dropbox42.drop.test") == "https://[secret: password].drop.test"


def test_words_that_share_letters_with_a_password_stay():
    text = "Dear Garden Party guests, see gardenparty.example"
    assert knowing('password: "ann.garden.pass"').mask(text) == text


def test_a_decoy_that_overlaps_a_secret_does_not_take_its_place():
    decoy = BODY[-1] + noise(9, 5)
    masker = knowing(f"token={BODY} password={decoy}")
    assert [hit.known.value for hit in masker.known.find(BODY + decoy[1:])] == [BODY, decoy]


def test_a_secret_and_its_placeholder_have_one_kind_and_name():
    for value in "Tr0ub4dor!x", "RedactedPassword0" + "ab" * 8:
        assert {hit.known[1::2] for hit in Masker().find(f'"db_password": "{value}"')} == {
            ("password", "db_password")
        }


def test_our_own_words_name_no_secret_but_lose_those_that_others_learned():
    masker = Masker()
    masker.adopt(knowing(f"token={noise(20, 7)}").known.by_value.values())
    masked = masker.mask_known(f"password: Step42, {noise(20, 7).encode().hex()}, {TOKEN}")
    assert masked == "password: Step42, [secret: token], [secret: GitHub token]"


def test_a_password_that_only_starts_like_a_private_key():
    assert knowing('password="-----BEGIN9x"').mask("plain words") == "plain words"


def test_the_telling_name_of_a_placeholder_counts():
    word = "RedactedPassword0" + "ab" * 8
    assert knowing(f"user: {word}\npassword: {word}").known.by_value[word].name == "password"
