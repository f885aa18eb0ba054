import subprocess
import sys

import pytest

from handover.text.words import terms_of, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("maxRetries max_retries MAX-RETRIES", "max retries max retries max retries"),
        ("HTTPServer parseURLs sha256Sum", "http server parse urls sha256 sum"),
        ("OAuth IUserStore E2E", "oauth i user store e2e"),
        ("Café cafe\u0301 Straße 한글", "cafe cafe strasse 한글"),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


@pytest.mark.parametrize(
    "forms",
    [
        "log logs logging",
        "validate validation validated",
        "retry retries retried",
        "queue queued",
        "svg svgs",
    ],
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(terms_of(forms)) == 1


def test_terms_leave_out_what_any_sentence_has():
    assert terms_of("We don\u2019t use the worker's 2 jobs") == {"worker", "2", "job"}


def test_the_text_modules_load_no_heavy_library():
    code = "import sys; from handover.text import markdown, shell, words; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"Stemmer", "dataclasses", "jinja2", "markdown_it", "pydantic"} & set(loaded)
