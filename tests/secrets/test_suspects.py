"""What `compact` removes beyond the sure secrets. All values are made up."""

import base64
import random
import string

import pytest

from handover.secrets import find_secret
from handover.secrets.scrub import SWITCH, scrub, scrub_all

LETTERS = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
UUID = "3f2b8c1e-7a4d-4e6b-9c0a-5d1e2f3a4b5c"


def made_up(length, alphabet=LETTERS, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


SHA = made_up(40, HEX)


@pytest.fixture(autouse=True)
def built_in_rules_only(monkeypatch):
    monkeypatch.setenv(SWITCH, "off")


@pytest.mark.parametrize(
    ("length", "alphabet"),
    [(12, LETTERS), (32, HEX), (20, string.ascii_lowercase + string.digits), (43, LETTERS + "-_")],
)
def test_random_tokens_go_with_no_word_near_them(length, alphabet):
    tokens = [made_up(length, alphabet, seed) for seed in range(200)]
    leaked = [token for token in tokens if scrub(f"Try {token}.") != "Try [REDACTED]."]
    assert len(leaked) <= len(tokens) / 20


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("https://hooks.example.com/services/{}/run", made_up(24)),
        ("https://{}@o1.example.com/42", made_up(32, HEX)),
        ("data: {}", base64.b64encode(random.Random(1).randbytes(300)).decode()),
        ("Try {} instead.", "Harbor2024!"),
        ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
        ('<add key="ApiKey" value="{}" />', SHA),
        ("define('DB_PASSWORD', '{}');", "swordfish"),
        ('get(url, auth=("admin", "{}"))', "swordfish"),
        ("The staging login is admin / {}", "swordfish"),
        ("machine example.com login sam password {}", "swordfish"),
        ("db.example.com:5432:shop:app:{}", "maple42"),
        ("app:{}@tcp(db:3306)/shop", "swordfish"),
        ("sqlcmd -S db -U sa -P {}", "maple-copper-harbor"),
        ("| user | password |\n|---|---|\n" + "| ann | none |\n" * 12 + "| sam | {} |", "maple42"),
        ("{} is the wifi password", "maple42"),
        ("The token from the dashboard:\n\n```\n{}\n```", UUID),
        ("role is shop, secret_id: {}", UUID),
        ("The door's PIN is {}.", "4821"),
        ("My app password for mail: {}", "qzvk wjxb fmtp hgdn"),
        ("İİ 密码是 {}", "swordfish"),
        ("Das Passwort lautet {}", "Schwertfisch"),
        ("La clave del servidor es {}, no la cambies", "valencia1923"),
        ("The keystore and its alias both take `{}`", "android4Life"),
        ("The VPN takes {} from today.", "maple42"),
        ("rabbitmqctl add_user worker {}", "Carrots2026"),
        ("The zip opens with {}, as usual.", "sunflower88"),
        ("I set the role to `{}`.", "Pg-Local-2026"),
        ("Try {} there.", "Wint3rTime"),
        ("The compose file has `{}`.", "s3cr3t_db_pw"),
        ("As in production, so {}", "Kestrel-prod2"),
        ('const char* pw = "{}";', "haystack"),
        ("The backup is encrypted with `{}`.", "granite-moth-ladder"),
        ("Het wachtwoord voor de server is {}", "stroopwafel"),
        ("web1 ansible_become_pass={}", "sunflowering"),
        ("keytool -list -storepass {} -v", "javabeans"),
        ('echo "deploy:{}" | chpasswd', "Harbour.Light5"),
        ("echo '{}' | sudo -S reboot", "swordfish"),
        ("sqlplus scott/{}@orcl", "Tiger_2025"),
        ("ipmitool -U ops -H bmc -P {} power on", "swordfish"),
        ("jwt.sign(payload, '{}')", "keyboard-walrus"),
        ('getConnection(url, "app", "{}")', "swordfish"),
        ("A backup code, in case: {}", "4821-9937-0456"),
        ("I changed the password from the default to {} yesterday.", "marmalade"),
        ("The passphrase is {}.", "purple otter climbs ladders"),
        ("The login is admin/{}", "swordfish"),
        ("| Role | Password | Note |\n|---|---|---|\n| owner | {} | seeds |", "swordfish"),
        ("The wallet's mnemonic: {}", " ".join(["ridge", "velvet", "canyon"] * 4)),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_value_goes_though_its_name_is_not_beside_it(place, value):
    assert scrub(place.format(value)) == place.format("[REDACTED]")


def test_a_reply_is_read_with_its_question():
    assert scrub_all(["What is the password?", "maple42"])["maple42"] == "[REDACTED]"
    assert scrub_all(["What is the host?", "maple42"])["maple42"] == "maple42"


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        ("What's the key's passphrase?", "purple otter climbs ladders", "[REDACTED]"),
        ("Could you share the admin credentials?", "maria / swordfish", "maria / [REDACTED]"),
        ("I need the password.", "Skip that for now.", "Skip that for now."),
        ("I need the password.", "continue", "continue"),
        ("Where is the password kept?", "Vault", "Vault"),
    ],
)
def test_plain_words_go_only_when_they_answer_a_request_for_a_password(question, reply, expected):
    assert scrub_all([question, reply])[reply] == expected


def test_a_key_shaped_like_a_hash_goes_where_it_is_repeated():
    assert scrub_all([f"API_KEY={SHA}", "Done.", f"Try {SHA}"])[f"Try {SHA}"] == "Try [REDACTED]"


@pytest.mark.parametrize(
    "text",
    [
        f"The login was fixed in {SHA}, and broke at {SHA[:7]}.",
        f"Run {UUID} used the image sha256:{made_up(64, HEX)}.",
        f"request id: {made_up(20)}, and toolu_01{made_up(22)} returned nothing",
        f"The bundle is dist/index-{made_up(8)}.js",
        "k3x9q2mf supersedes p7d2hq4m.w1",
        "XMLHttpRequest, getUserById2FactorAuth, useDbCtxMgr and x86_64-pc-windows-msvc",
        "Passwords are hashed with argon2id, and tokens signed with RS256 or Ed25519.",
        "The login uses OAuth2Client from auth-lib@2.4.1, in src/auth/login_v2.py:120.",
        "The admin password expires on 2026-01-02, after 90 days; see PAY-1234 and #4821.",
        "The secret is in us-east-1, under DB_PASSWORD_V2, for sam@example.com.",
        "DB_PASSWORD=$PASSWORD and --password-stdin. Press Cmd+Shift+P.",
        "The password is hashed.\nThe login failed\nThe login page / signup page share it.",
        "The password is read from the vault. Pass the password to the driver.",
        "python311, ResNet50, Float32Array, manylinux2014, BatchNorm1d, error404 and dict2json",
        "Call parseHeader16(data) on branch cleanup2026, with log4js and ChaCha20.",
        "apps/v1alpha1, v1alpha1 and py3compat.",
        "The password goes through `zxcvbn`.",
        "uses: actions/checkout@main",
        "docker run -u root -p 8080:80 nginx",
        "| Field | Password |\n|---|---|\n| signup | required |",
        "The seed: these rows are only added when the table has none yet and the flag says so",
    ],
)
def test_hashes_ids_and_names_stay(text):
    assert scrub(text) == text


def test_an_entry_and_an_import_keep_what_is_only_suspected():
    text = f"The fixture {made_up(24)} is at postgres://postgres:postgres@localhost/shop"
    assert find_secret(text) is None
    assert scrub_all([text], only_sure=True)[text] == text
    assert scrub(text).count("[REDACTED]") == 2
