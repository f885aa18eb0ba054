"""How much of the labelled facts the digest keeps, and how large it is.

usage: python benchmarks/digest.py CORPUS

CORPUS holds <id>.<ext> transcripts beside <id>.labels.json. A fact is kept when one paragraph of
one page has all the key terms of one of the fact's wordings. The size is that of all pages,
instructions included.
"""

import json
import re
import sys
from pathlib import Path

from handover.knowledge.digest import digest
from handover.knowledge.sources import load


def fold(text: str) -> str:
    return " ".join(re.sub(r"[`*]", "", text).replace("\u2019", "'").lower().split())


def is_kept(label: dict, paragraphs: list[str]) -> bool:
    wordings = [[fold(term) for term in terms] for terms in label["match"]]
    return any(all(term in text for term in terms) for terms in wordings for text in paragraphs)


def measure(key: Path) -> tuple[int, int, int, int, int]:
    labels = json.loads(key.read_text(encoding="utf-8"))
    file = next(path for path in key.parent.glob(f"{labels['id']}.*") if path != key)
    transcripts = [load(file)]
    numbers = range(1, digest(transcripts).pages + 1)
    pages = [digest(transcripts, number).text for number in numbers]
    paragraphs = [fold(paragraph) for page in pages for paragraph in page.split("\n\n")]
    lost = [label for label in labels["facts"] if not is_kept(label, paragraphs)]
    for label in lost:
        print(f"  lost from {labels['id']}: {label['statement']}")
    facts, size = len(labels["facts"]), len("".join(pages).encode())
    return facts - len(lost), facts, size, file.stat().st_size, len(pages)


def report(name: str, kept: int, facts: int, size: int, whole: int, pages: int) -> None:
    print(
        f"{name:13} kept {kept:3}/{facts:<3} ({kept / facts:6.1%})"
        f"  {size:7,} of {whole:10,} bytes ({size / whole:5.1%})  {pages} pages"
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    rows = []
    for key in sorted(Path(sys.argv[1]).glob("*.labels.json")):
        rows.append(measure(key))
        report(key.name.partition(".")[0], *rows[-1])
    report("all", *map(sum, zip(*rows, strict=True)))
