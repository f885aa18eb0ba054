"""Secrets that their own shape gives away: provider tokens, JWTs and private keys."""

import re
from collections.abc import Iterator

from handover.secrets.values import Span, is_sample

_ALNUM = "[A-Za-z0-9]"
_SAFE = "[A-Za-z0-9_-]"
_HEX = "[0-9a-f]"
# After a prefix that also starts ordinary names, such as `sk-`, comes an unbroken run that is
# more than lower-case letters, or longer than any word.
_RANDOM = rf"(?={_SAFE}{{0,60}}?(?:(?![a-z]{{12}}){_ALNUM}{{12}}|{_ALNUM}{{24}}))"

# Kind, the prefixes, and the pattern of what follows a prefix.
_SHAPES = (
    ("AWS key id", "AKIA ASIA ABIA ACCA", "[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", f"{_ALNUM}{{20,}}"),
    ("GitHub token", "github_pat_", r"\w{22,}"),
    ("GitLab token", "glpat- gldt- glrt- glptt- glcbt-", rf"{_SAFE}{{20,}}(?:\.{_SAFE}+)*"),
    ("Anthropic key", "sk-ant-", f"{_SAFE}{{20,}}"),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", f"{_SAFE}{{20,}}"),
    ("API key", "sk- sk_ xai- pplx- csk- nvapi- tvly- fw_", f"{_RANDOM}{_SAFE}{{20,}}"),
    ("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_", f"{_ALNUM}{{10,}}"),
    ("webhook secret", "whsec_", "[A-Za-z0-9+/=]{16,}"),
    (
        "Slack token",
        "xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-",
        rf"(?:\d|{_ALNUM}{{9}}){_SAFE}{{9,}}",
    ),
    ("Slack webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/[A-Za-z0-9/]{24,}"),
    ("Discord webhook", "discord.com/api/webhooks/", rf"\d+/{_SAFE}{{30,}}"),
    ("Google key", "AIza", f"{_SAFE}{{30,}}"),
    ("Google token", "ya29. GOCSPX-", rf"{_SAFE}[\w.-]{{18,}}{_SAFE}"),
    ("npm token", "npm_", f"{_ALNUM}{{30,}}"),
    ("PyPI token", "pypi-Ag", f"{_SAFE}{{30,}}"),
    ("RubyGems key", "rubygems_", f"{_HEX}{{40,}}"),
    ("Docker token", "dckr_pat_ dckr_oat_", f"{_SAFE}{{20,}}"),
    ("Hugging Face token", "hf_", f"{_ALNUM}{{30,}}"),
    ("Groq key", "gsk_", f"{_ALNUM}{{30,}}"),
    ("Replicate token", "r8_", f"{_ALNUM}{{30,}}"),
    ("LangSmith key", "lsv2_", r"\w{30,}"),
    ("SendGrid key", "SG.", rf"{_SAFE}{{16,64}}\.{_SAFE}{{16,}}"),
    ("Mailgun key", "key-", f"{_HEX}{{32}}(?!{_ALNUM})"),
    ("Twilio key", "SK", f"{_HEX}{{32}}(?!{_ALNUM})"),
    ("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", f"{_ALNUM}{{40,}}"),
    ("Shopify token", "shpat_ shpss_ shpca_ shppa_", f"{_ALNUM}{{30,}}"),
    ("Square token", "sq0atp- sq0csp-", f"{_SAFE}{{20,}}"),
    ("Supabase key", "sbp_ sb_secret_", f"{_RANDOM}{_SAFE}{{20,}}"),
    ("Vault token", "hvs. hvb.", f"{_SAFE}{{24,}}"),
    ("Doppler token", "dp.pt. dp.st.", rf"[\w.-]{{30,}}{_ALNUM}"),
    ("Databricks token", "dapi", rf"{_HEX}{{32}}(?:-\d)?"),
    ("Grafana token", "glsa_ glc_", "[A-Za-z0-9_+/=]{32,}"),
    ("Sentry token", "sntrys_ sntryu_", "[A-Za-z0-9_+/=]{32,}"),
    ("Atlassian token", "ATATT3", "[A-Za-z0-9_=-]{30,}"),
    ("Linear key", "lin_api_", f"{_ALNUM}{{30,}}"),
    ("Notion token", "ntn_", f"{_ALNUM}{{40,}}"),
    ("Figma token", "figd_", f"{_SAFE}{{30,}}"),
    ("Postman key", "PMAK-", f"{_SAFE}{{40,}}"),
    ("PlanetScale token", "pscale_tkn_ pscale_pw_", f"{_SAFE}{{30,}}"),
    ("Tailscale key", "tskey-", f"{_RANDOM}{_SAFE}{{20,}}"),
    ("age key", "AGE-SECRET-KEY-1", "[A-Z0-9]{50,}"),
    ("Telegram bot token", ":AA", rf"(?<=\d{{8}}:AA){_SAFE}{{32,}}"),
    ("JWT", "eyJ", rf"{_SAFE}{{8,2000}}+(?:\.{_SAFE}*+)(?:\.{_SAFE}++)++"),
)
_BY_PREFIX = {
    prefix: (kind, rest) for kind, prefixes, rest in _SHAPES for prefix in prefixes.split()
}

# A text's outline has an `x` for each character that a token may hold, and is quick to search.
_OUTLINE = bytes(b"x"[0] if chr(c).isalnum() or chr(c) in "_-./+=:" else 0 for c in range(256))
_LONG_WORD = re.compile(b"x" * 15 + b"+")

# A prefix starts a word, or follows an escape that was written out, as in `\nghp_` or `%20ghp_`.
_WORD_START = r"(?:(?<![A-Za-z0-9]{0})|(?<=\\[nrt]{0})|(?<=%[0-9A-F]{{2}}{0}))"

_KEY_MARK = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# The body is base64, with line breaks that may be written out, quoted or indented. A block
# that was cut short has no end mark, and then ends with its last long line.
_PRIVATE_KEY = (
    rf"-----BEGIN{_KEY_MARK}(?:(?:[^-]|-(?!----))*+-----END{_KEY_MARK}"
    r"|(?:(?:\\[nr]|[\s>\"',])*+(?:[\w-]+: .*|[A-Za-z0-9+/=]{16,}))++(?:\s[A-Za-z0-9+/]+=+)?)"
)


def find(text: str) -> Iterator[Span]:
    """The tokens and keys in a text."""
    # Most text has few words as long as a token, and looking for every prefix in all of it is slow.
    outline = text.encode("ascii", "replace").translate(_OUTLINE)
    long_words = " ".join([text[slice(*word.span())] for word in _LONG_WORD.finditer(outline)])
    for prefix in filter(long_words.__contains__, _BY_PREFIX) if long_words else ():
        (kind, rest), literal = _BY_PREFIX[prefix], re.escape(prefix)
        # The literal goes first, as that lets the regex engine skip ahead to it.
        start = _WORD_START.format(literal) if prefix[0].isalpha() else ""
        for match in re.finditer(literal + start + rest, text):
            yield Span(*match.span(), kind, sure=not is_sample(match[0]))
    if "PRIVATE KEY" in text:
        for match in re.finditer(_PRIVATE_KEY, text):
            yield Span(*match.span(), "private key")
