import random
import string
import subprocess
import sys

import pytest

from handover.secrets import find_secret, redact


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"
SHA = made_up(40, HEX)
UUID = "3f2b8c1e-7a4d-4e6b-9c0a-5d1e2f3a4b5c"
PASSWORD = "tr0ub" + "4dor"
TOKENS = [
    "AK" + "IA" + made_up(16, UPPER),
    "gh" + "p_" + made_up(36),
    "github" + "_pat_" + made_up(22) + "_" + made_up(59),
    "sk" + "-" + made_up(48, string.ascii_lowercase),
    "gl" + "pat-" + made_up(20),
    "sk-" + "ant-api03-" + made_up(40) + "-" + made_up(50),
    "sk-" + "proj-" + made_up(60),
    "sk" + "-" + made_up(48),
    "sk" + "_live_" + made_up(24),
    "wh" + "sec_" + made_up(32),
    "xo" + "xb-1234567890-1234567890-" + made_up(24),
    "AI" + "za" + made_up(35),
    "np" + "m_" + made_up(36),
    "py" + "pi-AgEI" + made_up(70),
    "h" + "f_" + made_up(34, string.ascii_letters),
    "gs" + "k_" + made_up(52),
    "S" + "G." + made_up(22) + "." + made_up(43),
    "do" + "p_v1_" + made_up(64, HEX),
    "ey" + "J" + made_up(30) + ".ey" + "J" + made_up(50) + "." + made_up(43),
]
PLACES = ["{}", "Use {} for now.", "(`{}`)", '"\\n{}"', "İİ → {}, then deploy"]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:5])
def test_a_provider_token_goes_whole_wherever_it_stands(token):
    for place in PLACES:
        assert redact(place.format(token)) == place.format("[REDACTED]")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("postgres://app:{}@db.internal:5432/shop", PASSWORD),
        ("redis://:{}@cache/0", "plainword"),
        ("amqp://app:{}@mq:5672", "p@ss/w0rd"),
        ("amqp://app:{}@mq:5672", "p@ssw0rd"),
        ("https://{}@git.example.com/shop.git", made_up(32)),
        ("DB_PASSWORD={} make migrate", "elephant"),
        ('password: "{}"', "two horses one staple"),
        ('DB_PASSWORD="{}"', "Open the gate"),
        ("İİ export PGPASSWORD='{}'", "two horses 9"),
        ("Server=db;Pwd={};Port=5432", PASSWORD),
        ("SMTP_PASS={}", PASSWORD),
        ('{{"password": "{}"}}', "swordfish"),
        ('{{\\"client_secret\\":\\"{}\\"}}', made_up(24)),
        ("  password: {}\n  user: app", "swordfish"),
        ("**Password:** `{}`", PASSWORD),
        ("HOOK_KEY={}", "9f8e7d6c5b4a"),
        ("API_KEY={}", SHA),
        ("API_TOKEN={}", UUID),
        ("JWT_SECRET={}", "supersecretvalue"),
        ("SECRET_KEY_BASE={}", made_up(64, HEX)),
        ("aws_secret_access_key = {}", made_up(19) + "/" + made_up(20)),
        ("the secret access key is {} for now", made_up(19) + "/" + made_up(20)),
        ("apiKey: '{}'", made_up(32)),
        ("https://api.example.com/v1?access_token={}&page=2", made_up(30)),
        ("AccountKey={};EndpointSuffix=x", made_up(86) + "=="),
        ("psql --password {} -h db", "swordfish"),
        ("tool --db-password={}", PASSWORD),
        ('tool --password "{}"', "two horses"),
        ("deploy --token {}", made_up(24)),
        ("mysql -u root -p{} shop", PASSWORD),
        ("docker login -u sam -p {} registry", PASSWORD),
        ("curl -u sam:{} https://example.com", PASSWORD),
        ("ALTER USER app WITH PASSWORD '{}';", "swordfish"),
        ("The password is {}.", PASSWORD),
        ("The password is {}.", "Sup3rSecretPassword"),
        ("the password is {}, keep it safe", "swordfish"),
        ("the password is {} on staging", "correct-horse-battery-staple"),
        ("the password is {} on staging", "CorrectHorseBattery"),
        ("The password for the staging database is `{}` now", "swordfish"),
        ("I changed the password to {}", PASSWORD),
        ("log in as admin with password {} and look", PASSWORD),
        ("my API key is {}.", made_up(32, HEX)),
        ("curl -H 'Authorization: Bearer {}'", made_up(40)),
        ("Authorization: Bearer {}", "opaquevalue"),
        ("Authorization: Basic {}", "c2FtOnN3b3JkZmlzaA=="),
        ("-H 'X-Api-Key: {}'", made_up(32, HEX)),
        ("Authorization: {}", made_up(32, HEX)),
        ("DB_PASSWORD={}", "Pa(ss)w0rd"),
        ("DB_PASSWORD={}", "it's.dotted"),
        ("DB_PASSWORD={}", "SUPER_SECRET_123"),
        ("API_KEY_STAGING={}", made_up(16)),
        ("client_secret: {}", "very-secret-value"),
        ("tool --password \\\n  {}", "elephant"),
        ("<password>{}</password>", PASSWORD),
        ("| password | {} |", PASSWORD),
        ("creds are admin / {}", PASSWORD),
        ("the db pw is {}", PASSWORD),
        ("Use {} as the admin password", PASSWORD),
        ("The password is \u201c{}\u201d", "swordfish"),
        ("The **password** is `{}` now", PASSWORD),
        ("The password for the\nstaging database\nis {}.", PASSWORD),
        ("The `DB_PASSWORD` is {}", PASSWORD),
        ("echo {} | docker login -u sam --password-stdin", PASSWORD),
        ("deploy --password\u00a0{}", PASSWORD),
        ("<apiKey>{}</apiKey>", made_up(24)),
        ("| API key | {} |", made_up(24)),
        ("jwt:\n  secret: {}\n", "onlyplainletters"),
        ("Send Bearer {} with it", "onlyplainletters"),
        ("Cookie: sessionid={}; theme=dark", made_up(32)),
    ],
)
def test_a_value_that_is_introduced_as_a_secret_goes(place, value):
    assert redact(place.format(value)) == place.format("[REDACTED]")
    assert find_secret(place.format("[REDACTED]")) is None


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", "\n    ", " "])
@pytest.mark.parametrize("ended", [True, False])
def test_a_private_key_goes_even_when_cut_short(line_break, ended):
    mark = "-----{} RSA PRIVATE" + " KEY-----"
    lines = [mark.format("BEGIN"), made_up(64), made_up(63) + "/", *[mark.format("END")] * ended]
    assert redact(f"Here: {line_break.join(lines)}\nUse it.") == "Here: [REDACTED]\nUse it."


@pytest.mark.parametrize(
    "text",
    [
        f"Fixed in {SHA}, session {UUID}, image sha256:{made_up(64, HEX)}.",
        f"The cache key is {SHA} and the idempotency key: {UUID}",
        f"toolu_01{made_up(22)} returned nothing",
        "sort key: created_at_desc",
        "mysql -P3306 -h db",
        "docker login, then docker run -p 8080:80 app",
        'echo "$TOKEN" | docker login --password-stdin',
        "PRIMARY_KEY=order_id2 and SORT_KEY=created_at",
        "sorted(rows, key=lambda row: row.id)",
        "Authorization: Bearer $TOKEN",
        "Send it as a bearer token, or use Basic authentication.",
        "GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} API_KEY=<your key> DB_PASSWORD=$PASSWORD",
        "OPENAI_API_KEY=sk-... and API_KEY=your-key-here and TOKEN=xxxx and SECRET=***",
        "postgres://user:password@localhost/db and postgres://app:${DB_PASSWORD}@db/shop",
        "http://localhost:3000/users/sam@example.com and ssh://git@example.com:22/shop",
        "https://registry.example.com:4873/@scope/name and git@example.com:shop/shop.git",
        "connect(password=settings.db_password, token=token, secret=get_secret('a'))",
        'password = os.environ["DB_PASSWORD"]',
        "password: z.string().min(8), token: str | None = None",
        "The password is hashed with argon2. The password is wrong. Password: required",
        "The password is case-sensitive, and the password is URL-encoded.",
        "The password is `None` when unset; the password is in 1Password.",
        "Added password reset. Moved the password to vault. Set the password to expire.",
        "Reset password: users now get an e-mail. Fix password 2FA flow, see password #1234.",
        "Use --password-stdin, or the --password flag. Pass --token instead.",
        "MAX_TOKENS=4096, max_tokens: 100000, PASSWORD_MIN_LENGTH=12, TOKEN_URL=/oauth2/token",
        "SSH_KEY=~/.ssh/id_ed25519 DB_PASSWORD_FILE=/run/secrets/db",
        "set `HOOK_KEY` in `.env.test`; the token is refreshed every 15min",
        "Tests pass: 42. bypass=true, first_pass=done, OLDPWD=/srv/shop",
        "task-management-dashboard-component and sk-learn-compatible-estimators",
        "The key is `getUserById2FactorAuth` and the token is stored in `auth_token_v2`.",
        'errors = {"password": "Password is too short"}',
        "Use argon2id for the password hash; use `getpass()` for the password prompt.",
        "Use `hashPassword` for the password, and use bcrypt12 for password hashing.",
        "Second pass: 12/14 fixed. Tests pass: 100%. Lint pass: ruff0.11",
        "The token is 32-byte, the secret is HMAC-SHA256, and the token is base64url.",
        "The password is `required`; `password`: `min_length=8`; the password is 12-character.",
        "def load(private_key: ed25519.Ed25519PrivateKey): secret = pair[:32]",
        "It starts with -----BEGIN PRIVATE" + " KEY----- and must not be committed.",
    ],
)
def test_harmless_text_stays(text):
    assert redact(text) == text
    assert find_secret(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "The local database is postgres://postgres:postgres@localhost:5432/shop",
        "amqp://guest:guest@mq/ and POSTGRES_PASSWORD=changeme and SECRET_KEY=dev-secret-key",
        "The fixture has AKIAIOSFODNN7EXAMPLE and wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY.",
        "GITHUB_TOKEN=gh" + "p_" + "x" * 36,
        "OPENAI_API_KEY=sk-" + "proj-your-key-goes-right-here",
        'Weak password: "Choose one with ten characters or more" is shown under the field.',
        '{"password": "must have a digit"}',
        "cache key: Linux-pnpm-store-a3da83b28ebd6d8bccff656d87fe8062",
    ],
)
def test_an_entry_may_hold_a_sample_or_a_quoted_message(text):
    assert redact(text) == text
    assert find_secret(text) is None


def test_the_kind_is_that_of_the_first_secret():
    assert find_secret(f"{TOKENS[1]} then {TOKENS[0]}") == "GitHub token"


def test_looking_for_a_secret_loads_no_heavy_library():
    code = "import sys, handover.secrets as s; s.find_secret('a key'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"kingfisher_sdk", "dataclasses", "pydantic"} & set(loaded)


@pytest.mark.parametrize("text", ["| password | varchar(255) | yes |", "password: CHAR(60)"])
def test_a_columns_type_is_no_password(text):
    assert find_secret(text) is None
